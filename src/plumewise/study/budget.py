"""Fitting a study of the user's own model into the runs that it allows."""

from dataclasses import replace

from plumewise.errors import StudyError
from plumewise.study.study import CHECKING_RUNS, Study

USUAL = {"training": 150, "testing": 30, "refining": 150, "correcting": 120, "realizations": 200}
LEAST = {"training": 20, "testing": 10, "refining": 0, "correcting": 40, "realizations": 20}


def within_budget(study: Study) -> Study:
    """Counts that the study leaves open take their usual values, shrunk alike until all fit."""
    budget, share = study.file.aquifer.runs, 1.0
    while True:
        fitted = _with_counts(study, {k: max(int(share * n), LEAST[k]) for k, n in USUAL.items()})
        if budget is None or (needed := sum((counts := run_counts(fitted)).values())) <= budget:
            return fitted
        if share < 0.02:
            parts = ", ".join(f"{count:,} {purpose}" for purpose, count in counts.items())
            raise StudyError(
                f"the study needs {needed:,} runs ({parts}): allow more", "aquifer", "runs"
            )
        share *= 0.95


def _with_counts(study: Study, counts: dict[str, int]) -> Study:
    changes = {}
    for key in ("emulator", "forecast"):
        if section := getattr(study.file, key):
            left_open = (
                type(section).model_fields.keys() - section.model_fields_set
            ) & counts.keys()
            changes[key] = section.model_copy(update={name: counts[name] for name in left_open})
            changes[key].model_fields_set.difference_update(left_open)  # They may be fitted again.
    return replace(study, file=study.file.model_copy(update=changes))


def run_counts(study: Study) -> dict[str, int]:
    """Transport runs of the user's own model, by purpose."""
    emulator, each = study.file.emulator, len(study.scenarios)
    alone = bool(study.backward_runs and study.aquifer.model and study.aquifer.model.has_sources)
    counts = {
        "backward": study.backward_runs,
        "to try them": bool(study.backward_runs) + alone,
        "to train a surrogate": (emulator.training + emulator.testing)
        * (study.emulator != "table"),
        "near the answer": each * (study.refining_runs + study.correcting_runs + alone),
        "to check it": each * CHECKING_RUNS * study.is_checked,
        "for the forecast": each * study.realizations * (1 + len(study.sharing_sources)),
        "for the maps": int(not study.realizations),
    }
    return {purpose: count for purpose, count in counts.items() if count}
