"""Each cell's share of a point in a layered model: linear in plan, by flow along a screen."""

import contextlib
import copy

import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay, KDTree, QhullError

from plumewise.site.cells import LAYER, SCREEN_BOTTOM, SCREEN_TOP, Cells
from plumewise.site.modflow.plan import ModelPlan, unturned


class Weights:
    def __init__(self, cells: Cells[ModelPlan], k: np.ndarray, head: np.ndarray) -> None:
        self.cells, self.k = cells, k.reshape(cells.top.shape)
        self._fill(head)
        self.triangles = None
        if not cells.plan.is_structured:
            with contextlib.suppress(QhullError):  # The cells may lie in one line.
                self.triangles = Delaunay(cells.plan.centres() - cells.plan.centres()[0])

    def under(self, head: np.ndarray) -> Weights:
        """Give the weights under another water table, without triangulating again."""
        other = copy.copy(self)
        other._fill(head)
        return other

    def _fill(self, head: np.ndarray) -> None:
        cells = self.cells
        level = np.where(cells.convertible, head.reshape(cells.top.shape), np.inf)
        self.wet_top = np.minimum(cells.top, level)
        self.wet = cells.active & (self.wet_top > cells.bottom)

    def sampled(self, points: np.ndarray) -> sparse.csr_array:
        """Give the weights of samples, as (point, cell). A point that is dry has an empty row."""
        columns, shares = self._in_plan(points)
        return self._matrix(columns, shares[..., None] * self._in_depth(points, columns))

    def released(self, points: np.ndarray) -> sparse.csr_array:
        """What is released above the water, or in a cell that is not there, sinks to the water."""
        columns, shares = self._in_plan(points)
        if (stranded := ~(self.wet.any(axis=0)[columns] * shares).any(axis=1)).any():
            wet = np.flatnonzero(self.wet.any(axis=0))
            columns[stranded] = wet[
                KDTree(self.cells.plan.centres()[wet]).query(points[stranded, :2])[1], None
            ]
        depth, wet = self._in_depth(points, columns), self.wet.T[columns]
        below = wet & (np.arange(self.cells.layers) >= points[:, LAYER, None, None])
        below = np.where(below.any(axis=2, keepdims=True), below, wet)
        sunk = below & (below.cumsum(axis=2) == 1)
        return self._matrix(
            columns, shares[..., None] * np.where(depth.any(axis=2, keepdims=True), depth, sunk)
        )

    def _in_depth(self, points: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Weigh each layer by its K and its wetted length of screen, as (point, corner, layer)."""
        layer, top, bottom = points[:, [LAYER, SCREEN_TOP, SCREEN_BOTTOM], None, None].swapaxes(
            0, 1
        )
        wet = self.wet.T[columns]
        with np.errstate(invalid="ignore"):
            length = np.minimum(top, self.wet_top.T[columns]) - np.maximum(
                bottom, self.cells.bottom.T[columns]
            )
            screened = np.where(length >= 0, (length + 1e-9) * self.k.T[columns], 0)
        chosen = np.where(
            layer > 0, np.arange(self.cells.layers) + 1 == layer, wet.cumsum(axis=2) == 1
        )
        shares = wet * np.where((layer == 0) & np.isfinite(top), screened, chosen)
        return shares / (shares.sum(axis=2, keepdims=True) + 1e-300)

    def _in_plan(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The plan cells around each point, and their shares."""
        cells = self.cells
        if cells.plan.is_structured:
            (x, y), (xs, ys) = unturned(points, cells.plan.placing), cells.plan.axes()
            column, row = np.interp(x, xs, range(len(xs))), np.interp(-y, -ys, range(len(ys)))
            east, south = np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1])
            i, j = column[:, None] // 1 + east, row[:, None] // 1 + south
            shares = (1 - np.abs(i - column[:, None])) * (1 - np.abs(j - row[:, None]))
            return (j.clip(max=len(ys) - 1) * len(xs) + i.clip(max=len(xs) - 1)).astype(int), shares
        columns = KDTree(cells.plan.centres()).query(points[:, :2])[1][:, None].repeat(3, axis=1)
        shares = np.full(columns.shape, 1 / 3)
        if self.triangles is not None:
            places = points[:, :2] - cells.plan.centres()[0]
            inside = (found := self.triangles.find_simplex(places)) >= 0
            frames = self.triangles.transform[found[inside]]
            two = np.einsum("pij,pj->pi", frames[:, :2], places[inside] - frames[:, 2])
            columns[inside], shares[inside] = (
                self.triangles.simplices[found[inside]],
                np.c_[two, 1 - two.sum(axis=1)],
            )
        return columns, shares

    def _matrix(self, columns: np.ndarray, shares: np.ndarray) -> sparse.csr_array:
        shares = np.where(shares > 1e-9, shares, 0)
        shares /= shares.sum(axis=(1, 2), keepdims=True) + 1e-300
        point, corner, layer = np.nonzero(shares)
        cell = layer * self.cells.plan.size + columns[point, corner]
        return sparse.csr_array(
            (shares[point, corner, layer], (point, cell)), (len(shares), self.cells.size)
        )
