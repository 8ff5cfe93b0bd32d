"""The runs on which grid error is measured."""

import numpy as np

from plumewise.parameters.priors import Prior, quantiles
from plumewise.responses.resolution import PROBES, Run
from plumewise.site.aquifer import Aquifer
from plumewise.site.conductivity import Measurements, RandomField
from plumewise.site.sources import Sources


def probe_runs(
    aquifer: Aquifer,
    sources: Sources,
    k: np.ndarray | None,
    field: RandomField | None,
    data: Measurements,
    rng: np.random.Generator,
) -> list[Run]:
    """Sources across their priors, all present, each in the known K or in its own field."""
    certain = sources.replacing({f"{name}.present": Prior(0, 1) for name in sources.names})
    points = certain.hypercube(aquifer, rng, PROBES)
    drawn = [(certain.releases(point), certain.named(point)) for point in points]
    if field is None:
        return [(np.asarray(k), *each) for each in drawn]
    from plumewise.fields.simulation import FieldSimulator  # gstools is slow to import.

    simulator, priors = (
        FieldSimulator(aquifer.grid, field.covariance, data, rng),
        field.parameters.priors,
    )
    values = field.parameters.at(quantiles(priors, np.full(len(priors), 0.5)))
    if "conductivity.mean" in priors and data.ln_k.size:
        values[0] = data.ln_k.mean()
    return [(np.exp(simulator.draw(values, rng)), *each) for each in drawn]
