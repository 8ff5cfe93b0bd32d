"""What a competent user would write with other libraries."""

import contextlib
import io
import warnings
from collections.abc import Callable

import emcee
import gstools
import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.ndimage import map_coordinates
from scipy.spatial.distance import cdist

from benchmarks.timing import timed
from plumewise.parameters.priors import Priors
from plumewise.responses.table import ResponseTable
from plumewise.samplers.diagnostics import r_hat_and_ess
from plumewise.site.samples import LabResults
from plumewise.study.study import Study

WALKERS = 64
Density = Callable[[np.ndarray], np.ndarray]  # of rows of points

_for_pydream: list[Density] = []  # Its forks inherit this, which cannot be pickled.


def box(priors: Priors) -> np.ndarray:
    return np.array([(prior.low, prior.high) for prior in priors.values()]).T


def field_density(study: Study) -> Density:
    data, (low, high) = study.measurements, box(study.priors)
    distances = cdist(data.places, data.places)

    def one(point: np.ndarray) -> float:
        if (point < low).any() or (point > high).any():
            return -np.inf
        factor = cho_factor(point[1] * np.exp(-distances / point[2]), check_finite=False)
        misses = data.ln_k - point[0]
        return (
            -np.log(factor[0].diagonal()).sum()
            - misses @ cho_solve(factor, misses, check_finite=False) / 2
        )

    return lambda points: np.array([one(point) for point in points])


def table_density(study: Study, table: ResponseTable) -> Density:
    """Of Case 1, for all walkers at once, interpolating the table by scipy."""
    (low, high), grid, results = box(study.priors), study.aquifer.grid, study.results
    stored = table.response[:, table.slot[0].clip(0)]  # (well, row, column, node)
    end = study.space.values["tank.end"]

    def density(points: np.ndarray) -> np.ndarray:
        x, y, start, rate = points.T[..., None]
        lags = np.stack(np.broadcast_arrays(table.time - start, table.time - end)).clip(0)
        column, row = grid.local(x, y)
        places = np.broadcast_arrays(
            table.well, row - 0.5, column - 0.5, np.sqrt(lags) * table.pace + 1
        )
        since_start, since_end = map_coordinates(stored, places, order=1, mode="nearest")
        return gaussian_fit(
            rate * (since_start - since_end),
            results,
            ((low < points) & (points < high)).all(axis=1),
        )

    return density


def gaussian_fit(made: np.ndarray, results: LabResults, allowed: np.ndarray) -> np.ndarray:
    sd = np.hypot(results.relative_error * made, results.absolute_error)
    fit = (-(((results.concentration - made) / sd) ** 2) / 2 - np.log(sd)).sum(axis=1)
    return np.where(allowed, fit, -np.inf)


def emcee_seconds(density: Density, start: np.ndarray, steps: int) -> float:
    """For 1,000 effective draws. `start` holds posterior draws, so no burn-in is charged."""
    sampler = emcee.EnsembleSampler(
        *start.shape, density, moves=emcee.moves.DEMove(), vectorize=True
    )
    seconds, _ = timed(lambda: sampler.run_mcmc(start, steps))
    return 1000 * seconds / r_hat_and_ess(sampler.get_chain().swapaxes(0, 1))[1].min()


def pydream_seconds(
    density: Density, priors: Priors, start: np.ndarray, steps: int
) -> float | None:
    """Likewise, or None if it is not installed. Its chains run in processes of their own."""
    try:
        from pydream.core import run_dream
        from pydream.parameters import SampledParam
    except ImportError:
        return None
    from scipy.stats import uniform

    _for_pydream[:], (low, high) = [density], box(priors)
    settings = {"nchains": 3, "niterations": steps, "start": list(start[:3]), "start_random": False}
    settings["adapt_crossover"] = False  # Its adaptation fails under NumPy 2.4.
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        seconds, (chains, _) = timed(
            lambda: run_dream(
                [SampledParam(uniform, loc=low, scale=high - low)],
                _one_point,
                verbose=False,
                save_history=False,
                **settings,
            )
        )
    return 1000 * seconds / r_hat_and_ess(np.array(chains)[:, steps // 4 :])[1].min()


def _one_point(point: np.ndarray) -> float:
    return _for_pydream[0](point[None])[0]


def gstools_field(study: Study, values: np.ndarray, seed: int) -> np.ndarray:
    grid, data = study.aquifer.grid, study.measurements
    model = gstools.Exponential(dim=2, var=values[1], len_scale=values[2])
    kriging = gstools.krige.Simple(model, data.places.T, data.ln_k, mean=values[0])
    return gstools.CondSRF(kriging).structured([grid.x, grid.y], seed=seed).T.ravel()
