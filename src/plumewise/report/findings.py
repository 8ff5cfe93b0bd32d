"""Everything that the stages of one study found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.inference.posterior import has_converged
from plumewise.study.priors import Priors
from plumewise.study.study import Study


@dataclass(frozen=True)
class Findings:
    study: Study
    summary: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    surrogate_checks: dict[str, xr.Dataset]
    posteriors: dict[str, xr.DataTree]
    forecasts: dict[str, xr.Dataset]
    fields: dict[str, xr.Dataset]
    reference_field: xr.Dataset | None
    reference: xr.Dataset | None
    cross_check: xr.Dataset | None
    resolution: xr.Dataset | None

    @property
    def measured_places(self) -> np.ndarray:
        if self.reference_field is not None:
            return self.reference_field.places.values
        return self.study.measurements.places if self.study.measurements else np.empty((0, 2))

    def head(self) -> np.ndarray | None:
        """Of the reference run, or else the first forecast's mean."""
        if self.reference is not None:
            return self.reference["head"].values
        return next(
            (each.head_mean.values for each in self.answered(self.forecasts).values()), None
        )

    def answered(self, results: dict) -> dict:
        """The results of those scenarios whose chains converged, or that needed none."""
        return {
            name: result
            for name, result in results.items()
            if name not in self.posteriors or has_converged(self.posteriors[name])
        }

    def sampled_priors(self, scenario: str) -> Priors:
        chosen = self.study.scenarios[scenario]
        return (chosen.field.parameters if chosen.field else chosen.sources).priors

    def statistics(self, scenario: str) -> pd.DataFrame:
        return self.summary[self.summary.scenario == scenario].set_index("parameter")

    def heading(self, scenario: str) -> str:
        return "" if list(self.study.scenarios) == ["base"] else scenario
