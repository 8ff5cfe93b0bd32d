"""The range of sources and of media that a response table must cover."""

from typing import NamedTuple

import numpy as np

from plumewise.parameters.priors import span
from plumewise.parameters.space import Effect
from plumewise.site.medium import RESCALING
from plumewise.site.releases import END, PLACEMENT, START, X, Y
from plumewise.site.space import SiteSpace


class Reach(NamedTuple):
    """What a table must cover. It knows nothing else of the priors, so that they may change."""

    spans: np.ndarray  # as `SiteSpace.spans`, for the sources' places and starts
    rescaled: np.ndarray  # the lowest and highest of each of `RESCALING`; NaN where it is known


def table_reach(space: SiteSpace) -> Reach:
    spans, priors = space.spans(), space.priors_with(Effect.RESCALING)
    kept = np.isin(range(spans.shape[1]), [X, Y, START, END, PLACEMENT])
    rescaled = [span(priors.get(name, np.nan)) for name in RESCALING]
    return Reach(np.where(kept[:, None], spans, 0), np.array(rescaled))
