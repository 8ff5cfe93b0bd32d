"""Conditioning a realization on the samples, so that its forecast starts from where the wells are.

The misfit is the likelihood's own (inference/errors/inferred.py). Each well gets a draw of it
through time, given how this realization misses the well's samples. Other places are kriged from the
wells, with the likelihood's smooth part and a part that reaches half-way to the next well. What the
wells do not show is drawn, by one score for all places.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from plumewise.inference.errors.density import Errors, sample_errors
from plumewise.inference.errors.inferred import (
    FLOOR,
    FREEDOM,
    SAMPLE,
    WELL,
    drift_time,
    lasting_variance,
    smooth_correlation,
)
from plumewise.inference.errors.prediction import WellMisfits, shifted, well_misfits
from plumewise.responses.misses import no_error
from plumewise.site.cells import Cells
from plumewise.site.misfit import error_sizes
from plumewise.site.samples import LabResults, Sampling
from plumewise.site.space import SiteSpace

LAYERS_APART = 3  # reaches: a well says little of the next layer's own misfit
# Below the floor, the likelihood's misfit adds to the plume in place of scaling it. That would put
# solute where none can have come, so away from the wells it is held to this power of its factor.
MOST_AT_FRINGE = 2
# Before a well's first sample and after its last, any solute that it has and the model lacks fades
# with the model's plume, once that is below this share of what it was at that sample.
FADING_BELOW = 0.1
PLACES_AT_ONCE = 20_000


class Kriging(NamedTuple):
    weights: np.ndarray  # (place, well)
    unknown: np.ndarray  # by place: the share of the misfit's sd that the wells do not show
    closeness: np.ndarray  # by place: 1 at a well, and 0 far from all
    nearest: np.ndarray  # by place: the number of the nearest well


class Misfit(NamedTuple):
    """One realization's draw of the misfit."""

    wells: WellMisfits
    well_scores: np.ndarray
    score: float  # of what the wells do not show
    background: float
    moments: np.ndarray
    plume: np.ndarray  # (moment, well)

    def conditioned(self, plume: np.ndarray, times: np.ndarray, kriging: Kriging) -> np.ndarray:
        """Turn the model's plume, as (time, place), into concentrations with the background."""
        sizes, floor = self.wells.sizes, self.wells.sizes[FLOOR]
        centre, scale = self.wells.at(np.arange(len(self.well_scores)), times[:, None])
        misfit = (centre + scale * self.well_scores).astype("f4") @ kriging.weights.T
        misfit = misfit + kriging.unknown * np.hypot(sizes[SAMPLE], sizes[WELL]) * self.score
        at_well = shifted(plume + self.background, misfit, floor)
        most = np.exp(MOST_AT_FRINGE * np.abs(misfit).clip(max=50))
        far = self.background + np.clip(at_well - self.background, plume / most, plume * most)
        apart = np.arcsinh(at_well / floor) - np.arcsinh(far / floor)
        near = shifted(far, kriging.closeness * apart, floor)
        return far + self._presence(times)[:, kriging.nearest] * (near - far)

    def carried(self, plume: np.ndarray, times: np.ndarray, kriging: Kriging) -> np.ndarray:
        """Give the plume that a discharge is summed from, above the background.

        What the wells do not show moves solute from place to place, and leaves the sum as it is.
        """
        known = self._replace(score=0.0).conditioned(plume, times, kriging)
        return (known - self.background).clip(0)

    def _presence(self, times: np.ndarray) -> np.ndarray:
        """Give (time, well). A well that the model's plume misses goes by all the wells."""
        sampling, whole, found = self.wells.sampling, self.plume.sum(axis=1), []
        firsts = np.flatnonzero(np.diff(sampling.well, prepend=-1))
        for sampled, own in zip(np.split(sampling.time, firsts[1:]), self.plume.T):
            nearest = times.clip(sampled[0], sampled[-1])
            now, then = (np.interp(each, self.moments, own) for each in (times, nearest))
            missed = then < FADING_BELOW * self.wells.sizes[FLOOR]
            for values, when in ((now, times), (then, nearest)):
                values[missed] = np.interp(when[missed], self.moments, whole)
            share = np.minimum(now / (FADING_BELOW * then + 1e-300), 1)
            found.append(np.where(times == nearest, 1, share))
        return np.transpose(found)


class Record(NamedTuple):
    """The samples that a forecast is conditioned on."""

    sampling: Sampling
    errors: Errors
    cells: Cells
    smooth_share: float  # of the misfit's variance

    def misfit(
        self,
        sizes: np.ndarray,
        background: float,
        moments: np.ndarray,
        at_wells: np.ndarray,
        rng: np.random.Generator,
    ) -> Misfit:
        """Draw the misfit of a realization whose plume is `at_wells`, as (moment, well)."""
        by_well = np.split(self.sampling.time, self.errors.firsts[1:-1])
        plume = np.concatenate([np.interp(t, moments, own) for t, own in zip(by_well, at_wells.T)])
        wells = well_misfits(self.errors, self.sampling, sizes, plume + background)
        scores = rng.standard_t(FREEDOM, len(by_well) + 1)
        return Misfit(wells, scores[1:], scores[0], background, moments, at_wells)

    def kriging_at_points(self, points: np.ndarray) -> Kriging:
        return self._kriging(points[:, :2], self.cells.layer_at(points))

    def kriging_at_cells(self) -> Kriging:
        """A cell that holds a well stands at the well, so that the map shows what was sampled."""
        plan, wells = self.cells.plan, self.sampling.places
        places = plan.centres().copy()
        places[self.cells.column_at(*wells.T)] = wells
        layers = np.arange(self.cells.layers)
        return self._kriging(np.tile(places, (len(layers), 1)), layers.repeat(plan.size))

    def _kriging(self, places: np.ndarray, layers: np.ndarray) -> Kriging:
        wells, reach = self.sampling.places, self._reach()
        in_space = np.c_[wells / reach, LAYERS_APART * self.cells.layer_at(self.sampling.points)]

        def correlations(places: np.ndarray, layers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            near = np.exp(-cdist(np.c_[places / reach, LAYERS_APART * layers], in_space))
            smooth = smooth_correlation(places, wells, wells)
            return near + self.smooth_share * (smooth - near), near

        among, _ = correlations(wells, self.cells.layer_at(self.sampling.points))
        inverse, parts = np.linalg.pinv(among, hermitian=True), []
        for first in range(0, len(places), PLACES_AT_ONCE):
            own = slice(first, first + PLACES_AT_ONCE)
            between, near = correlations(places[own], layers[own])
            weights = between @ inverse
            unknown = np.sqrt((1 - (weights * between).sum(axis=1)).clip(0))
            parts.append((weights.astype("f4"), unknown, near.max(axis=1), near.argmax(axis=1)))
        return Kriging(*map(np.concatenate, zip(*parts)))

    def _reach(self) -> float:
        """Give half the usual way from a well to the next, and at least a cell."""
        apart = cdist(self.sampling.places, self.sampling.places)
        nearest = np.where(apart > 0, apart, apart.max()).min(axis=1)
        return max(float(np.median(nearest)) / 2, self.cells.plan.raster.dx)


def record_of(
    draws: np.ndarray, space: SiteSpace, cells: Cells, sampling: Sampling, results: LabResults
) -> Record:
    """`draws` are the posterior's, of a study that infers its error."""
    sizes = np.median(error_sizes(space, draws), axis=0)
    lasting = drift_time(sampling.time, space.first_release)
    errors = sample_errors(sampling, results, no_error(len(sampling.time)), lasting)
    share = lasting_variance(sizes) / (sizes[SAMPLE] ** 2 + sizes[WELL] ** 2)
    return Record(sampling, errors, cells, share)
