"""The field of ln K in joint inference: its draws, and what measured K says of its parameters."""

from dataclasses import replace

import numpy as np

from plumewise.densities import log_densities
from plumewise.fields.latent import LatentField
from plumewise.fields.likelihood import field_likelihood, weighted_draws
from plumewise.fields.simulation import FieldSimulator
from plumewise.parameters.priors import Priors, span
from plumewise.seeds import generator
from plumewise.site.conductivity import Measurements, RandomField
from plumewise.site.grid import Grid

NUDGE = 1e-5  # relative, for derivatives by differences
# A guide is used where the measurements cut a prior's sd to this share. It is a little too wide.
INFORMED, GUIDE_WIDENING = 0.7, 1.3


class JointField:
    def __init__(self, grid: Grid, field: RandomField, data: Measurements, seed: int) -> None:
        self.space, self._measured = field.space, field_likelihood(field, data)
        self.guides = self._guides(field, generator(seed, "guides"))
        _, _, lengths, nuggets = map(span, field.space.values.values())
        simulator = FieldSimulator(grid, field.covariance, data, generator(seed, "path"))
        self.latent = LatentField(simulator, lengths, nuggets[1] > 0)

    def log_likelihood(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Give the measurements' likelihood of the field's parameters, and its gradient.

        It includes the ratio of each prior to its guide.
        """
        if not self.space.priors:
            return 0.0, np.zeros(len(values))
        _, variance, length, _ = values
        nudges = NUDGE * np.array([1, variance, length, variance])
        points = values + np.vstack([0 * nudges, np.diag(nudges)])
        fits = log_densities(self._measured, points)
        for name, guide in self.guides.items():
            prior = self.space.priors[name]
            column = points[:, self.space.place(name)].clip(prior.low, prior.high)
            fits += prior.log_density(column) - guide.log_density(column)
        return fits[0], (fits[1:] - fits[0]) / nudges

    def _guides(self, field: RandomField, rng: np.random.Generator) -> Priors:
        """Fit a prior to what the measurements alone say of each parameter.

        Scores are taken on these guides in place of the priors, which may be so wide that a chain
        would start in an absurd aquifer.
        """
        drawn, weights = weighted_draws(field, self._measured, rng)
        guides = {}
        for (name, prior), column in zip(self.space.priors.items(), drawn.T):
            points = prior.to_scale(column)
            centre = np.average(points, weights=weights)
            sd = np.sqrt(np.average((points - centre) ** 2, weights=weights))
            if sd < INFORMED * points.std():
                sd = max(GUIDE_WIDENING * sd, 0.02 * points.std())
                guides[name] = replace(prior, centre=centre, sd=sd)
        return guides
