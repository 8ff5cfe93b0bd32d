"""The parameters of an error that is inferred. docs/methods.md gives the model."""

import numpy as np

from plumewise.parameters.priors import STANDARD_NORMAL, Prior
from plumewise.parameters.space import ANY_NUMBER, Block, Effect, Parameter
from plumewise.site.samples import LEAST_ABSOLUTE_ERROR, LabResults
from plumewise.site.space import SiteSpace

ERROR_SIZES = "error.sample", "error.well", "error.drift", "error.floor"
SAMPLE_ERROR, WELL_ERROR, DRIFT_SHARE, FLOOR = ERROR_SIZES
# The normal scores of how the whole plume is shifted, delayed and diluted on its way to the wells.
BEND_SCORES = "error.along", "error.across", "error.delay", "error.dilution"
RATES = {"mass_rate", "mass", "concentration"}  # the keys of a source that a dilution passes for


def error_sizes(space: SiteSpace, draws: np.ndarray) -> np.ndarray:
    """Give the `ERROR_SIZES` of each draw, as (draw, size)."""
    return space.at(np.atleast_2d(draws))[:, space.places(*ERROR_SIZES)]


def misfit_parameters(results: LabResults, space: SiteSpace, bends: bool) -> dict[str, Parameter]:
    """Declare the error's parameters. Where a field of K bends the plume, only the cells shift it.

    A bend is sampled only where it can pass for a change in something that is uncertain.
    """
    highest = float(results.concentration[~results.non_detect].max())
    # A real plume can span more decades than a lab's usual range.
    low = np.quantile(results.concentration[results.concentration > 0], 0.1) / 10
    least = np.clip(low, LEAST_ABSOLUTE_ERROR**2 * highest, LEAST_ABSOLUTE_ERROR * highest)
    floor = Prior(float(least), 0.1 * highest, log=True)
    parameters = {
        SAMPLE_ERROR: Parameter(Prior(0.02, 2, log=True), Block.ERROR),
        WELL_ERROR: Parameter(Prior(0.02, 4, log=True), Block.ERROR),
        DRIFT_SHARE: Parameter(Prior(0.1, 0.9), Block.ERROR),
        FLOOR: Parameter(floor, Block.ERROR, unit="{concentration}"),
    }
    keys = {space.parameters[name].key for name in space.priors}
    speeds = space.priors_with(Effect.RESCALING, Effect.FLOW).keys() & space.priors_in(Block.MEDIUM)
    moves, delays = bool(keys & {"x", "y"}), bool(keys & {"start", "end"} or speeds)
    mattering = moves, moves, delays, bool(keys & RATES)
    for name, matters in zip(BEND_SCORES, mattering if bends else mattering[:2]):
        value = STANDARD_NORMAL if matters else 0.0
        parameters[name] = Parameter(value, Block.ERROR, possible=ANY_NUMBER, is_score=True)
    return parameters
