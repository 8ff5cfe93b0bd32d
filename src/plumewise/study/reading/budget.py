"""Fitting a study of the user's own model into the runs that it allows."""

from dataclasses import replace

from plumewise.errors import StudyError
from plumewise.study.study import Study

USUAL = {"training": 150, "testing": 30, "refining": 150, "correcting": 120, "realizations": 200}
LEAST = {"training": 20, "testing": 10, "refining": 0, "correcting": 40, "realizations": 20}


def within_budget(study: Study) -> Study:
    """Counts that the study leaves open take their usual values, shrunk alike until all fit."""
    budget, share = study.file.aquifer.runs, 1.0
    while True:
        fitted = _with_counts(study, {k: max(int(share * n), LEAST[k]) for k, n in USUAL.items()})
        if budget is None or (needed := sum((counts := fitted.run_counts()).values())) <= budget:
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
    return replace(study, file=study.file.model_copy(update=changes))
