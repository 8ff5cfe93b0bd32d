"""Whether chains have converged. Draws are (chain, draw, parameter)."""

import numpy as np
from arviz_stats.base import array_stats

LIMITS = (1.01, 1000)  # the most R-hat and the least ESS


def r_hat_and_ess(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rank-normalised R-hat, and the lesser of the bulk and tail ESS (Vehtari et al. 2021)."""
    axes = {"chain_axis": 0, "draw_axis": 1}
    with np.errstate(all="ignore"):
        r_hat = array_stats.rhat(draws, **axes)
        bulk = array_stats.ess(draws, method="bulk", **axes)
        tail = array_stats.ess(draws, method="tail", prob=(0.05, 0.95), **axes)
    return r_hat, np.minimum(bulk, tail)


def ess_of_chance(happens: np.ndarray) -> float:
    """Give the number of independent draws that would fix an even chance as well as this one is."""
    if not (variance := happens.var()):
        return np.inf
    ess = array_stats.ess(happens.astype(float), method="mean", chain_axis=0, draw_axis=1)
    return float(ess / (4 * variance))


def converged(r_hat: np.ndarray, ess: np.ndarray, limits: tuple[float, float] = LIMITS) -> bool:
    return bool((r_hat <= limits[0]).all() and (ess >= limits[1]).all())


def gelman_rubin(draws: np.ndarray) -> np.ndarray:
    """sqrt((g - 1) / g + (q + 1) / q * B / W) for q chains of length g (Gelman & Rubin 1992)."""
    chains, length = draws.shape[:2]
    by_parameter = np.ascontiguousarray(draws.transpose(2, 0, 1))
    between = by_parameter.mean(axis=2).var(axis=1, ddof=1)
    within = by_parameter.var(axis=2, ddof=1).mean(axis=1)
    with np.errstate(all="ignore"):
        return np.sqrt((length - 1) / length + (chains + 1) / chains * between / within)


def scale_reduction_trace(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lengths, and the Gelman-Rubin statistic of the second half of the chains at each."""
    lengths = np.unique(np.geomspace(min(20, draws.shape[1]), draws.shape[1], 40).astype(int))
    return lengths, np.array([gelman_rubin(draws[:, end // 2 : end]) for end in lengths])
