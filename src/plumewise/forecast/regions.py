"""The smallest regions that hold a source with given probabilities."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from plumewise.site.placement import encloses

SHARES = (0.99, 0.9, 0.5)


class Regions(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    density: np.ndarray  # (y, x)
    levels: np.ndarray  # one for each of SHARES, and one above the peak


def regions(
    x: np.ndarray, y: np.ndarray, ess: float, box: np.ndarray, edges: np.ndarray
) -> Regions:
    """Find the regions within a box of (x or y, lowest and highest), and a polygon's `edges`."""
    ranges = [
        np.clip([v.min() - 0.1 * np.ptp(v), v.max() + 0.1 * np.ptp(v)], *ends)
        for v, ends in zip((x, y), box)
    ]
    counts, x_edges, y_edges = np.histogram2d(x, y, 80, ranges)
    density = gaussian_filter(counts, max(1.0, 50 / min(ess, len(x)) ** 0.4))
    # Levels go by the draws that they hold, so that smoothing does not change the probability.
    order = np.argsort(density, axis=None)[::-1]
    held = np.searchsorted(counts.ravel()[order].cumsum() / len(x), SHARES)
    levels = np.r_[density.ravel()[order[held]], 1.01 * density.max()] + 1e-9 * np.arange(4)
    xs, ys = ((each[1:] + each[:-1]) / 2 for each in (x_edges, y_edges))
    return Regions(xs, ys, density.T * encloses(edges, *np.meshgrid(xs, ys)), levels)
