"""The one table of features that do not go together. docs/capabilities.md is made from it.

Every combination that is not listed here runs.
"""

from collections.abc import Callable
from typing import NamedTuple

from plumewise.errors import StudyError
from plumewise.study.schema.conductivity import FieldSection
from plumewise.study.schema.study import StudyFile


class Refusal(NamedTuple):
    key: str  # the place in the study file, with dots
    reason: str
    mend: str
    # Where the study file alone shows it. The others are raised by the plan.
    applies: Callable[[StudyFile], object] = lambda file: False

    def error(self, detail: str = "") -> StudyError:
        reason = f"{self.reason}, and here {detail}" if detail else self.reason
        return StudyError(f"{reason}: {self.mend}", *self.key.split("."))


def _with_own_model(key: str, what: str, given: Callable[[StudyFile], object]) -> Refusal:
    return Refusal(
        key,
        f"{what} cannot be used with your own model",
        "remove it",
        lambda file: file.aquifer.modflow6 and given(file),
    )


def _on_engine(name: str, key: str, file: StudyFile) -> bool:
    return name == (file.engine.name if key == "engine" else file.cross_check)


def _engine_refusals(key: str) -> list[Refusal]:
    return [
        Refusal(
            key,
            "the built-in engine has steady flow only",
            "use mf6 or mt3dms",
            lambda file: _on_engine("builtin", key, file) and file.aquifer.periods,
        ),
        Refusal(
            key,
            "MT3DMS cannot end a source held at a concentration",
            "use builtin or mf6",
            lambda file: (
                _on_engine("mt3dms", key, file)
                and any(source.held and source.end is not None for source in file.sources)
            ),
        ),
    ]


INVALID_TABLE = Refusal(
    "emulator",
    "a response table needs one flow that is known, and mass rates",
    "remove `emulator`, or name a surrogate",
)
NO_SUPERPOSITION = Refusal(
    "sources",
    "a history or a probability needs plumes that add up, or a response table",
    "remove `history` and `probability`, and compare studies with and without each source",
)
IDLE_HEADS = Refusal(
    "observations.heads",
    "the heads have nothing to inform",
    "make K a random field, put a prior on a zone's K, the recharge, a pumping rate or a "
    "boundary, give a boundary `head: trend`, or remove them",
)
IDLE_SENSITIVITY = Refusal(
    "sensitivity",
    "sensitivity is to the priors of the sources and of the aquifer, and the study has none",
    "write a prior, or remove it",
)

REFUSALS = [
    _with_own_model("engine", "another engine", lambda f: f.engine.name not in (None, "mf6")),
    _with_own_model("cross_check", "a cross-check", lambda f: f.cross_check),
    _with_own_model("drilling", "the map of where to drill", lambda f: f.drilling),
    _with_own_model("synthetic", "a synthetic study", lambda f: f.synthetic),
    _with_own_model("emulator.compare", "a comparison of emulators", lambda f: f.emulator.compare),
    _with_own_model("observations.heads", "a table of heads", lambda f: f.heads),
    Refusal(
        "aquifer.conductivity",
        "your own model has its own K",
        "remove this, or give a random field of departures",
        lambda f: f.aquifer.modflow6 and f.aquifer.conductivity and not f.has_field,
    ),
    Refusal(
        "sources",
        "in your own model a source needs a mass_rate or a mass",
        "put any water in the model itself",
        lambda f: f.aquifer.modflow6 and any(s.concentration is not None for s in f.sources),
    ),
    *_engine_refusals("engine"),
    *_engine_refusals("cross_check"),
    Refusal(
        "cross_check",
        "a cross-check needs one reference field",
        "give a known K, or `synthetic`",
        lambda f: f.cross_check and f.has_field and not f.synthetic,
    ),
    Refusal(
        "synthetic",
        "a synthetic study makes its own data",
        "remove it or the tables",
        lambda f: (
            f.synthetic
            and (
                f.observations
                or (isinstance(k := f.aquifer.conductivity, FieldSection) and k.measurements)
            )
        ),
    ),
    Refusal(
        "synthetic",
        "a synthetic study takes no history or probability",
        "write the true release as several sources",
        lambda f: f.synthetic and any(each.history or each.probability for each in f.sources),
    ),
    Refusal(
        "observations.heads",
        "heads are fitted in steady flow only",
        "use them for a boundary's `head: trend`, or remove `periods`",
        lambda f: f.fits_heads and f.aquifer.periods,
    ),
    *(
        Refusal(
            key,
            f"`{key}` applies to the fit of samples",
            "add samples, or remove it",
            lambda f, key=key: f.sources and key in f.model_fields_set and not f.has_samples,  # type: ignore[misc]
        )
        for key in ("emulator", "sensitivity")
    ),
    Refusal(
        "sampler.name",
        "heads without samples are fitted by Hamiltonian chains",
        "remove the name",
        lambda f: f.fits_heads and not f.has_samples and f.sampler.name,
    ),
    Refusal(
        "sampler",
        "Hamiltonian chains choose their own `steps` and `kept`",
        "remove them, or name a sampler",
        lambda f: f.is_joint and (f.sampler.steps or f.sampler.kept),
    ),
    Refusal(
        "emulator.compare",
        "a surrogate is compared with an exact response table, which a random field lacks",
        "remove it",
        lambda f: f.emulator.compare and f.has_field,
    ),
    Refusal(
        "emulator.compare",
        "a surrogate is compared with a response table",
        "remove it, or the emulator's name",
        lambda f: f.emulator.compare and f.emulator.name not in (None, "table"),
    ),
    INVALID_TABLE,
    NO_SUPERPOSITION,
    IDLE_HEADS,
    IDLE_SENSITIVITY,
]


def check_capabilities(file: StudyFile) -> None:
    for refusal in REFUSALS:
        if refusal.applies(file):
            raise refusal.error()
