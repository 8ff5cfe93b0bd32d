"""From priors and a likelihood to a posterior, as a tree that ArviZ opens."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from plumewise.densities import Likelihood, log_densities
from plumewise.parameters.space import ParameterSpace
from plumewise.samplers import diagnostics
from plumewise.samplers.checkpoint import Checkpoint
from plumewise.samplers.sampling import Chains, run_chains
from plumewise.samplers.settings import SamplerSettings
from plumewise.samplers.target import Target, make_target, to_points, to_values
from plumewise.samplers.tempering import move, tempered

LEAST_MEMBERS, MOST_MEMBERS, MEMBERS_PER_PARAMETER = 200, 500, 25
ROUGH_POPULATIONS = 3
MOST_SWEEPS, COSTLY_SWEEPS = 30, 12
SHORT_STEPS, SHORT_KEPT = 10_000, 8_000


@dataclass(frozen=True)
class Problem:
    space: ParameterSpace
    likelihood: Likelihood
    draw_prior: Callable[[np.random.Generator, int], np.ndarray]
    default_sampler: str
    temper: bool  # Needed where the posterior may be narrow or have several modes.
    # Gives draws that have equivalent forms the same one, from the draws and their log-densities.
    relabel: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    costly: bool = False  # Then populations are small, and the first round is short.
    switched: np.ndarray | None = None  # as a target's

    @property
    def sweeps(self) -> int:
        """The moves of each member at each stage of tempering, which need not be exact."""
        return min(4 + 2 * len(self.space.priors), COSTLY_SWEEPS if self.costly else MOST_SWEEPS)

    @property
    def target(self) -> Target:
        return make_target(self.space, self.likelihood, self.switched)


def infer(
    problem: Problem,
    settings: SamplerSettings,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
) -> xr.DataTree:
    priors, target = problem.space.priors, problem.target
    settings = replace(settings, name=settings.name or problem.default_sampler)
    if problem.costly and not settings.steps:
        settings = with_short_round(settings)

    def aligned(points: np.ndarray) -> np.ndarray:
        if problem.relabel is None:
            return points
        flat = points.reshape(-1, len(priors))
        return problem.relabel(flat, log_densities(target, flat)).reshape(points.shape)

    def populations() -> np.ndarray:
        points = _prior_populations(problem, settings.chains, rng)
        return (
            aligned(tempered(target, points, rng, 1, problem.sweeps)) if problem.temper else points
        )

    chains = run_chains(target, populations, settings, rng, checkpoint, aligned)
    density = log_densities(target, chains.kept.reshape(-1, len(priors)).copy())
    return posterior_tree(
        list(priors),
        chains._replace(points=to_values(priors, chains.points)),
        density,
        str(settings.name),
    )


def with_short_round(settings: SamplerSettings) -> SamplerSettings:
    """Start with a short round, which is doubled only if it must be. emcee's is short already."""
    short = replace(settings, steps=SHORT_STEPS, kept=SHORT_KEPT)
    return settings if settings.name == "emcee" else short


def rough_draws(problem: Problem, power: float, rng: np.random.Generator) -> np.ndarray:
    """Draw quickly, with no check of convergence, under the likelihood raised to `power`."""
    points = tempered(
        problem.target,
        _prior_populations(problem, ROUGH_POPULATIONS, rng),
        rng,
        power,
        problem.sweeps,
    )
    return to_values(problem.space.priors, np.concatenate(points))


def moved_draws(
    problem: Problem, draws: np.ndarray, power: float, sweeps: int, rng: np.random.Generator
) -> np.ndarray:
    """Carry the draws of a posterior that is nearly this one over to it, by Metropolis moves."""
    points = to_points(problem.space.priors, draws)
    points = points[np.isfinite(log_densities(problem.target, points))]
    move(problem.target, points, power, sweeps, rng)
    return to_values(problem.space.priors, points)


def _prior_populations(problem: Problem, count: int, rng: np.random.Generator) -> np.ndarray:
    priors = problem.space.priors
    most = LEAST_MEMBERS if problem.costly else MOST_MEMBERS
    members = int(np.clip(MEMBERS_PER_PARAMETER * len(priors), LEAST_MEMBERS, most))
    return to_points(priors, problem.draw_prior(rng, count * members)).reshape(count, members, -1)


def posterior_tree(
    names: list[str],
    chains: Chains,
    density: np.ndarray,
    sampler: str,
    limits: tuple[float, float] = diagnostics.LIMITS,
) -> xr.DataTree:
    """`chains` may hold further columns, which count in the diagnostics alone."""
    kept, dims = chains.kept[..., : len(names)], ("chain", "draw")
    coords = {dim: np.arange(length) for dim, length in zip(dims, kept.shape)}
    lengths, trace = diagnostics.scale_reduction_trace(chains.points[..., : len(names)])
    checks = xr.Dataset(
        {
            "r_hat": ("parameter", chains.r_hat[: len(names)]),
            "ess": ("parameter", chains.ess[: len(names)]),
            "gelman_rubin": ("parameter", diagnostics.gelman_rubin(kept)),
            "scale_reduction": (("step", "parameter"), trace),
        },
        {"parameter": np.array(names, str), "step": lengths * chains.thin},
        {"sampler": sampler, "steps": chains.steps}
        | {"worst_r_hat": chains.r_hat.max(), "least_ess": chains.ess.min()}
        | dict(zip(("r_hat_limit", "ess_limit"), limits))
        | {"converged": int(diagnostics.converged(chains.r_hat, chains.ess, limits))},
    )
    return xr.DataTree.from_dict(
        {
            "posterior": xr.Dataset({n: (dims, kept[..., i]) for i, n in enumerate(names)}, coords),
            "sample_stats": xr.Dataset({"lp": (dims, density.reshape(kept.shape[:2]))}, coords),
            "diagnostics": checks,
        }
    )
