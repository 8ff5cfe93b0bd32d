"""From priors and a likelihood to a posterior, as a tree that ArviZ opens."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from plumewise.inference import diagnostics
from plumewise.inference.checkpoint import Checkpoint
from plumewise.inference.sampling import run_chains
from plumewise.inference.target import (
    Likelihood,
    Target,
    log_densities,
    make_target,
    to_points,
    to_values,
)
from plumewise.inference.tempering import tempered
from plumewise.study.parameters import Parameters
from plumewise.study.schema.settings import SamplerSection

LEAST_MEMBERS, MEMBERS_PER_PARAMETER = 200, 25


@dataclass(frozen=True)
class Problem:
    parameters: Parameters
    likelihood: Likelihood
    draw_prior: Callable[[np.random.Generator, int], np.ndarray]
    default_sampler: str
    temper: bool  # Needed where the posterior may be narrow or have several modes.

    @property
    def target(self) -> Target:
        return make_target(self.parameters, self.likelihood)


def infer(
    problem: Problem,
    settings: SamplerSection,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
) -> xr.DataTree:
    priors, target = problem.parameters.priors, problem.target
    settings = settings.model_copy(update={"name": settings.name or problem.default_sampler})

    def populations() -> np.ndarray:
        members = max(LEAST_MEMBERS, MEMBERS_PER_PARAMETER * len(priors))
        points = to_points(priors, problem.draw_prior(rng, settings.chains * members))
        points = points.reshape(settings.chains, members, -1)
        return tempered(target, points, rng) if problem.temper else points

    chains = run_chains(target, populations, settings, rng, checkpoint)
    kept, shape = to_values(priors, chains.kept), chains.kept.shape[:2]
    density = log_densities(target, chains.kept.reshape(-1, len(priors)).copy()).reshape(shape)
    coords, dims = {"chain": np.arange(shape[0]), "draw": np.arange(shape[1])}, ("chain", "draw")
    lengths, trace = diagnostics.scale_reduction_trace(chains.points)
    checks = xr.Dataset(
        {
            "r_hat": ("parameter", chains.r_hat),
            "ess": ("parameter", chains.ess),
            "gelman_rubin": ("parameter", diagnostics.gelman_rubin(kept)),
            "scale_reduction": (("step", "parameter"), trace),
        },
        {"parameter": list(priors), "step": lengths * chains.thin},
        {
            "sampler": settings.name,
            "steps": chains.steps,
            "converged": int(diagnostics.converged(chains.r_hat, chains.ess)),
        },
    )
    return xr.DataTree.from_dict(
        {
            "posterior": xr.Dataset(
                {n: (dims, kept[..., i]) for i, n in enumerate(priors)}, coords
            ),
            "sample_stats": xr.Dataset({"lp": (dims, density)}, coords),
            "diagnostics": checks,
        }
    )
