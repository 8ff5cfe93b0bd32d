"""How a source lies about its x and y, and where those may be.

`encloses` is plain Python that plumewise.compiled can also compile.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plumewise.site.cells import AT_WATER_TABLE


@dataclass(frozen=True)
class Placement:
    offsets: np.ndarray = field(default_factory=lambda: np.zeros((1, 2)))  # each an equal share
    search: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))  # a polygon's edges
    held: bool = False  # Its cells keep its concentration.
    depth: tuple[float, float, float] = AT_WATER_TABLE  # in a layered model


def encloses(edges: np.ndarray, x: Any, y: Any) -> Any:
    """Tell whether points lie in a polygon, by the even-odd rule. No edges enclose everything."""
    inside = (x == x) & (len(edges) == 0)
    for n in range(len(edges)):
        x0, y0, x1, y1 = edges[n, 0], edges[n, 1], edges[n, 2], edges[n, 3]
        to_the_left = ((x - x0) * (y1 - y0) < (x1 - x0) * (y - y0)) == (y1 > y0)
        inside = inside ^ (((y0 > y) != (y1 > y)) & to_the_left)
    return inside
