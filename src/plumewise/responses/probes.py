"""The runs on which grid error is first measured, and the K that stands for a random field."""

import numpy as np

from plumewise.parameters.priors import Prior, quantiles
from plumewise.responses.resolution import Run
from plumewise.responses.rounds import PROBES
from plumewise.site.aquifer import Aquifer
from plumewise.site.conductivity import Measurements, RandomField
from plumewise.site.space import SiteSpace


def probe_runs(
    aquifer: Aquifer,
    space: SiteSpace,
    k: np.ndarray | None,
    field: RandomField | None,
    data: Measurements,
    rng: np.random.Generator,
) -> tuple[list[Run], np.ndarray]:
    """Draw sources across their priors, all present, each in the known K or in its own field.

    The known K is returned too, or else the field kriged from its measurements.
    """
    certain = space.replacing(dict.fromkeys(space.suspects.values(), Prior(0, 1)))
    points = certain.hypercube(aquifer, rng, PROBES)
    drawn = [(certain.releases(point), certain.named(point)) for point in points]
    if field is None:
        return [(np.asarray(k), *each) for each in drawn], np.asarray(k)
    from plumewise.fields.simulation import FieldSimulator  # gstools is slow to import.

    simulator, priors = (
        FieldSimulator(aquifer.grid, field.covariance, data, rng),
        field.space.priors,
    )
    values = field.space.at(quantiles(priors, np.full(len(priors), 0.5)))
    if "conductivity.mean" in priors and data.ln_k.size:
        values[0] = data.ln_k.mean()
    runs = [(np.exp(simulator.draw(values, rng)), *each) for each in drawn]
    return runs, np.exp(simulator.kriged(values))
