"""Sources with the same priors can swap names without changing a thing.

Left so, every summary would mix them and no two chains would agree. Each draw is given the
naming that is nearest to the best draw with the usual number of sources.
"""

import itertools
from collections.abc import Callable

import numpy as np

from plumewise.site.sources import PRESENT
from plumewise.site.space import SiteSpace

PRESENCE_MISMATCH = 50  # in squared prior widths: presence is matched before anything else


def relabeller(space: SiteSpace) -> Callable[[np.ndarray, np.ndarray], np.ndarray] | None:
    """Give a function of points and their log-densities, or None where no sources are alike."""
    parameters = [space.parameters[name] for name in space.priors]
    owners = np.array([each.source for each in parameters])
    groups = [np.array([np.flatnonzero(owners == n) for n in group]) for group in space.alike]
    flags = np.array([each.key == PRESENT for each in parameters])
    weights = np.array([np.ptp(p.to_scale([p.low, p.high])) ** -2 for p in space.priors.values()])
    weights *= [not each.is_score for each in parameters]

    def relabel(points: np.ndarray, densities: np.ndarray) -> np.ndarray:
        counts = (points[:, flags] > 0).sum(axis=1)
        usual = counts == np.bincount(counts).argmax()
        points, pivot = points.copy(), points[np.where(usual, densities, -np.inf).argmax()]
        for columns in groups:  # (source, its parameters)
            present, wanted = (
                (each[..., columns] > 0) | ~flags[columns] for each in (points, pivot)
            )
            present, wanted = present.all(axis=2), wanted.all(axis=1)
            slots = np.argsort(~wanted, kind="stable")  # The first names go to those present.
            apart = (points[:, columns, None].swapaxes(2, 3) - pivot[columns[slots]]) ** 2
            cost = np.where(present[..., None] & wanted[slots], apart @ weights[columns[0]], 0.0)
            cost += PRESENCE_MISMATCH * present[..., None] * np.arange(len(slots))
            orders = np.array(list(itertools.permutations(range(len(slots)))))
            totals = np.array([cost[:, order, range(len(slots))].sum(axis=1) for order in orders])
            chosen = columns[orders[totals.argmin(axis=0)]].reshape(len(points), -1)
            points[:, columns.ravel()] = np.take_along_axis(points, chosen, axis=1)
            ranked = columns[flags[columns]]
            points[:, ranked] = -np.sort(-points[:, ranked], axis=1)
        return points

    return relabel if groups else None
