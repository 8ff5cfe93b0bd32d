"""The parameters of an error that is inferred. docs/methods.md gives the model."""

from plumewise.parameters.priors import STANDARD_NORMAL, Prior
from plumewise.parameters.space import ANY_NUMBER, Block, Effect, Parameter
from plumewise.site.samples import LEAST_ABSOLUTE_ERROR, LabResults
from plumewise.site.space import SiteSpace

SAMPLE_ERROR, WELL_ERROR, FLOOR = ERROR_SIZES = "error.sample", "error.well", "error.floor"
# The normal scores of how the whole plume is shifted, delayed and diluted on its way to the wells.
BEND_SCORES = "error.along", "error.across", "error.delay", "error.dilution"
RATES = {"mass_rate", "mass", "concentration"}  # the keys of a source that a dilution passes for


def misfit_parameters(results: LabResults, space: SiteSpace, bends: bool) -> dict[str, Parameter]:
    """Declare the error's parameters. Where a field of K bends the plume, the error does not.

    A bend is sampled only where it can pass for a change in something that is uncertain.
    """
    highest = float(results.concentration[~results.non_detect].max())
    floor = Prior(LEAST_ABSOLUTE_ERROR * highest, 0.1 * highest, log=True)
    parameters = {
        SAMPLE_ERROR: Parameter(Prior(0.02, 2, log=True), Block.ERROR),
        WELL_ERROR: Parameter(Prior(0.02, 4, log=True), Block.ERROR),
        FLOOR: Parameter(floor, Block.ERROR, unit="{concentration}"),
    }
    keys = {space.parameters[name].key for name in space.priors}
    speeds = space.priors_with(Effect.RESCALING, Effect.FLOW).keys() & space.priors_in(Block.MEDIUM)
    moves, delays = bool(keys & {"x", "y"}), bool(keys & {"start", "end"} or speeds)
    mattering = moves, moves, delays, bool(keys & RATES)
    for name, matters in zip(BEND_SCORES, mattering) if bends else ():
        value = STANDARD_NORMAL if matters else 0.0
        parameters[name] = Parameter(value, Block.ERROR, possible=ANY_NUMBER, is_score=True)
    return parameters
