"""Prior sets crossed with noise levels."""

import itertools
from dataclasses import replace

import numpy as np

from plumewise.errors import StudyError
from plumewise.parameters.priors import Priors
from plumewise.site.aquifer import Aquifer
from plumewise.site.conductivity import RandomField
from plumewise.site.sources import Sources, is_shape
from plumewise.study.reading.values import possible_range, read_value
from plumewise.study.schema.study import StudyFile
from plumewise.study.study import Scenario

# Folders that stand beside the scenarios' in a study's results.
RESERVED_NAMES = ("figures", "logs", "shared")


def read_scenarios(
    file: StudyFile, aquifer: Aquifer, sources: Sources, field: RandomField | None
) -> dict[str, Scenario]:
    priors = (field.parameters.priors if field else {}) | sources.priors
    noise_levels = file.synthetic.noise_levels if file.synthetic else []
    sets: list[str | None] = [*file.prior_sets] or [None]
    levels: list[float | None] = [*noise_levels] or [None]
    scenarios: dict[str, Scenario] = {}
    for prior_set, noise in itertools.product(sets, levels):
        name = (
            "_".join(filter(None, [prior_set, "" if noise is None else f"tau-{noise:g}"])) or "base"
        )
        if name.casefold() in (*RESERVED_NAMES, *map(str.casefold, scenarios)):
            raise StudyError("this name is taken: choose another", "prior_sets", name)
        changes = _read_prior_set(file, prior_set, priors, aquifer) if prior_set else {}
        changed = sources.replacing(changes)
        changed.draw(aquifer, np.random.default_rng(0), 200)  # Refuses impossible priors.
        new_field = field and replace(field, parameters=field.parameters.replacing(changes))
        scenarios[name] = Scenario(name, prior_set, noise, changed, new_field)
    return scenarios


def _read_prior_set(file: StudyFile, name: str, priors: Priors, aquifer: Aquifer) -> dict:
    changes = {}
    for parameter, section in file.prior_sets[name].items():
        place = ("prior_sets", name, parameter)
        if parameter not in priors or parameter.endswith(".present") or is_shape(parameter):
            known = ", ".join(name for name in priors if not is_shape(name)) or "none"
            raise StudyError(f"the study has no such prior; its priors are: {known}", *place)
        changes[parameter] = read_value(section, possible_range(parameter, aquifer.grid), place)
    return changes
