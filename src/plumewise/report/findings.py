"""Everything that the stages of one study found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.analysis.summary import given_presence
from plumewise.inference.posterior import has_converged
from plumewise.study.priors import Priors
from plumewise.study.sources import is_shape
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
    drilling: dict[str, xr.Dataset]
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
        """Of the parameters that mean something by themselves."""
        return {
            name: prior
            for name, prior in self.study.sampled_priors(scenario).items()
            if not is_shape(name) and not name.endswith(".present")
        }

    def draws(self, scenario: str, parameter: str) -> np.ndarray | None:
        """None for a suspect too unlikely to describe."""
        if pd.isna(self.statistics(scenario).q50[parameter]):
            return None
        return given_presence(self.posteriors[scenario], parameter)

    def presence(self, scenario: str) -> pd.DataFrame | None:
        """Whether each source released anything, by draw, where that is in doubt."""
        draws, names = self.posteriors[scenario]["posterior"], self.study.sources.names
        doubtful = {
            n: draws[key].values.ravel() > 0 for n in names if (key := f"{n}.present") in draws
        }
        return (
            pd.DataFrame({name: doubtful.get(name, True) for name in names}) if doubtful else None
        )

    def statistics(self, scenario: str) -> pd.DataFrame:
        return self.summary[self.summary.scenario == scenario].set_index("parameter")

    def heading(self, scenario: str) -> str:
        return "" if list(self.study.scenarios) == ["base"] else scenario
