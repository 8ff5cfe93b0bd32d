"""An inferred error at a receptor, given how each draw missed the wells.

It is the likelihood's own model (inference/errors/inferred.py). A receptor shares the smooth part S
with the wells around it, and a sampled well at its very place shares its own part O too. These are
kriged from each well's mean residual. What the wells do not show is drawn.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.spatial.distance import cdist

from plumewise.forecast.realizations import Realization
from plumewise.inference.errors.inferred import PART, smooth_correlation
from plumewise.site.misfit import FLOOR, SAMPLE_ERROR, WELL_ERROR
from plumewise.site.receptor import Watch
from plumewise.site.releases import CONCENTRATION, MASS_RATE, mass_rates
from plumewise.site.samples import Sampling
from plumewise.site.space import SiteSpace

SAME_PLACE = 1e-3  # of the spread of the wells
# The variance of the mean of D over one e-folding time, as a share of its own: 2 / e.
MEAN_DRIFT = 0.74
# Below the floor, the likelihood's misfit adds to the plume in place of scaling it. That would put
# solute where none can have come, so in a forecast the fringe's factor grows only to this power.
MOST_AT_FRINGE = 2


class Residuals(NamedTuple):
    sampling: Sampling
    residuals: np.ndarray  # (forecast draw, sample)
    highest: float  # of the samples

    def misfits(
        self,
        draw: int,
        values: dict[str, float],
        places: np.ndarray,
        peaks: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Draw the misfit at these places, as the logarithm of a factor.

        `peaks` are the highest concentrations that the model gives there.
        """
        wells, residuals = self.sampling.places, self.residuals[draw]
        # A non-detect that the model expects has no residual, and says nothing of the misfit.
        counts = np.bincount(self.sampling.well, residuals != 0)
        seen, part = counts > 0, PART * values[WELL_ERROR] ** 2
        means = np.bincount(self.sampling.well, residuals)[seen] / counts[seen]
        own = part * (1 + MEAN_DRIFT) + values[SAMPLE_ERROR] ** 2 / counts[seen]
        among = part * smooth_correlation(wells[seen], wells[seen], wells) + np.diag(own)
        same = cdist(places, wells[seen]) <= SAME_PLACE * np.sqrt(wells.var(axis=0).sum())
        same = same / same.sum(axis=1, keepdims=True).clip(1)
        between = part * (smooth_correlation(places, wells[seen], wells) + same)
        weights = np.linalg.solve(among, between.T).T
        variance = 3 * part - (weights * between).sum(axis=1)
        scaled = weights @ means + np.sqrt(variance) * rng.standard_normal(len(places))
        # This is the slope of ln c by asinh(c / floor).
        return scaled * np.hypot(1, values[FLOOR] / (peaks + 1e-100)).clip(max=MOST_AT_FRINGE)


def residuals_of(posterior: xr.DataTree | None, sampling: Sampling | None) -> Residuals | None:
    if posterior is None or sampling is None or "residuals" not in posterior:
        return None
    highest = float(posterior["fit"].observed.max())
    return Residuals(sampling, posterior["residuals"].residual.values, highest)


def ceilings(run: Realization, space: SiteSpace, watch: Watch, at_source: float) -> np.ndarray:
    """Give the most that the sources could put into each receptor, above the background.

    `at_source` stands for a source that has a mass rate, whose own concentration is not stated.
    """
    releases, aquifer = run.releases, run.simulator.aquifer
    by_mass = at_source * bool(releases[:, MASS_RATE].any())
    found = np.full(len(watch.receptors), max(releases[:, CONCENTRATION].max(), by_mass))
    # A well in steady flow pumps no more than the highest rates, whenever each of them came.
    most = sum(mass_rates(releases)[space.owners == n].max() for n in range(len(space.sources)))
    for number, receptor in enumerate(() if aquifer.model else watch.receptors.values()):
        same = (aquifer.hydraulics.pump_places == receptor.places[0]).all(axis=1)
        pumped = aquifer.hydraulics.periods[0].pumping[same].sum() * (receptor.shares is not None)
        if pumped > 0 and aquifer.flow.steady and not aquifer.holds_a_source:
            found[number] = min(found[number], most / pumped)
    return found
