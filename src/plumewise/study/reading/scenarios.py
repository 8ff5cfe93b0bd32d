"""Prior sets crossed with noise levels."""

import itertools
from dataclasses import replace

import numpy as np

from plumewise.errors import StudyError
from plumewise.parameters.priors import Prior
from plumewise.parameters.space import Parameter
from plumewise.site.aquifer import Aquifer
from plumewise.site.conductivity import RandomField
from plumewise.site.space import SiteSpace
from plumewise.study.reading.values import read_value
from plumewise.study.schema.study import StudyFile
from plumewise.study.study import Scenario

# Folders that stand beside the scenarios' in a study's results.
RESERVED_NAMES = ("figures", "logs", "shared")


def read_scenarios(
    file: StudyFile, aquifer: Aquifer, space: SiteSpace, field: RandomField | None
) -> dict[str, Scenario]:
    parameters = (field.space.parameters if field else {}) | space.parameters
    uncertain = {
        name: each
        for name, each in parameters.items()
        if isinstance(each.value, Prior) and not each.is_score
    }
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
        changes = _read_prior_set(file, prior_set, uncertain) if prior_set else {}
        changed = space.replacing(changes)
        changed.draw(aquifer, np.random.default_rng(0), 200)  # Refuses impossible priors.
        new_field = field and replace(field, space=field.space.replacing(changes))
        scenarios[name] = Scenario(name, prior_set, noise, changed, new_field)
    return scenarios


def _read_prior_set(file: StudyFile, name: str, uncertain: dict[str, Parameter]) -> dict:
    changes = {}
    for parameter, section in file.prior_sets[name].items():
        place = ("prior_sets", name, parameter)
        if parameter not in uncertain:
            known = ", ".join(uncertain) or "none"
            raise StudyError(f"the study has no such prior; its priors are: {known}", *place)
        changes[parameter] = read_value(section, uncertain[parameter].possible, place)
    return changes
