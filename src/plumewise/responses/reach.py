"""The range of sources and of media that a response table must cover."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from plumewise.parameters.priors import span
from plumewise.parameters.space import Effect
from plumewise.site.aquifer import Aquifer
from plumewise.site.medium import RESCALING
from plumewise.site.releases import END, PLACEMENT, START, X, Y
from plumewise.site.samples import Sampling
from plumewise.site.space import SiteSpace


class Reach(NamedTuple):
    """What a table must cover. It knows nothing else of the priors, so that they may change."""

    spans: np.ndarray  # as `SiteSpace.spans`, for the sources' places and starts
    rescaled: np.ndarray  # the lowest and highest of each of `RESCALING`; NaN where it is known

    def tabulated(self, aquifer: Aquifer) -> Aquifer:
        """Give the aquifer that the table is made on. One that is rescaled must have no decay."""
        return replace(aquifer, decay=0.0) if np.isfinite(self.rescaled).any() else aquifer

    def medium(self, aquifer: Aquifer, uniform_k: float = 1.0) -> np.ndarray:
        """Give `ResponseTable.medium`."""
        left_out = aquifer.decay - self.tabulated(aquifer).decay
        return np.array([uniform_k, aquifer.porosity, aquifer.retardation, left_out])

    def longest_lag(self, medium: np.ndarray, sampling: Sampling) -> float:
        """Give the longest lag in the table's own time, which the fastest medium reaches."""
        k, porosity, retardation = self.rescaled[:3] / medium[:3, None]
        fastest = np.nanprod([k[1], 1 / porosity[0], 1 / retardation[0]])
        return float(fastest * (sampling.time.max() - self.spans[:, START, 0].min()))


def table_reach(space: SiteSpace) -> Reach:
    spans, priors = space.spans(), space.priors_with(Effect.RESCALING)
    kept = np.isin(range(spans.shape[1]), [X, Y, START, END, PLACEMENT])
    rescaled = [span(priors.get(name, np.nan)) for name in RESCALING]
    return Reach(np.where(kept[:, None], spans, 0), np.array(rescaled))
