"""Everything that the stages of one study found."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.inference.posterior import draws_of, has_converged
from plumewise.inference.summary import given_presence
from plumewise.parameters.priors import Priors
from plumewise.responses.misses import Misses
from plumewise.site.conductivity import Measurements, RandomField
from plumewise.study.study import Study

LEAST_TO_CHECK = 6


@dataclass(frozen=True)
class Findings:
    study: Study
    summary: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    emulator_checks: dict[str, xr.Dataset]
    posteriors: dict[str, xr.DataTree]
    forecasts: dict[str, xr.Dataset]
    fields: dict[str, xr.Dataset]
    drilling: dict[str, xr.Dataset]
    reference_field: xr.Dataset | None
    reference: xr.Dataset | None
    cross_check: xr.Dataset | None
    resolution: xr.Dataset | None
    receptor_cells: dict[str, xr.Dataset]
    improvements: dict[str, xr.Dataset]

    @property
    def measurements(self) -> Measurements:
        if (made := self.reference_field) is not None:
            return Measurements(made.places.values, made.measured.values)
        return self.study.measurements or Measurements(np.empty((0, 2)), np.empty(0))

    def head(self) -> np.ndarray | None:
        """Give the heads of the reference run, or else the first forecast's mean."""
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
        """Give the priors of the sampled parameters that mean something by themselves."""
        chosen, posterior = self.study.scenarios[scenario], self.posteriors.get(scenario)
        priors = (chosen.field.space.reported if chosen.field else {}) | chosen.space.reported
        return {
            n: prior for n, prior in priors.items() if posterior and n in posterior["posterior"]
        }

    def draws(self, scenario: str, parameter: str) -> np.ndarray | None:
        """Give a parameter's draws, or None for a suspect that is too unlikely to describe."""
        if pd.isna(self.statistics(scenario).q50[parameter]):
            return None
        return given_presence(
            self.posteriors[scenario], parameter, self.study.parameters[parameter].source
        )

    def presence(self, scenario: str) -> pd.DataFrame | None:
        """Whether each source released anything, by draw, where that is in doubt."""
        draws, names = self.posteriors[scenario]["posterior"], self.study.space.sources
        suspects = self.study.space.suspects.items()
        doubtful = {n: draws[key].values.ravel() > 0 for n, key in suspects if key in draws}
        return (
            pd.DataFrame({name: doubtful.get(name, True) for name in names}) if doubtful else None
        )

    def field_draws(self, scenario: str, count: int) -> np.ndarray:
        """Give draws of the random field's four parameters, as rows."""
        parameters = cast(RandomField, self.study.scenarios[scenario].field).space
        if not parameters.priors:
            return parameters.at(np.empty((1, 0)))
        draws = draws_of(self.posteriors[scenario], parameters.priors)
        return parameters.at(draws[np.linspace(0, len(draws) - 1, count).astype(int)])

    @cached_property
    def left_out(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Predict each K measurement from the others, as a mean and an sd for each scenario."""
        field, data = self.study.field, self.measurements
        if (
            not field
            or self.study.plan.field_patterns
            or self.study.aquifer.model
            or len(data.ln_k) < LEAST_TO_CHECK
        ):
            return {}
        from plumewise.fields.checks import leave_one_out  # gstools is slow to import.

        count = int(np.clip(4e9 / len(data.ln_k) ** 3, 2, 30))
        return {
            name: leave_one_out(field.covariance, data, self.field_draws(name, count))
            for name in self.answered(self.study.scenarios)
        }

    def left_out_coverage(self, scenario: str) -> np.ndarray:
        """Whether each K measurement lies in its 90% range."""
        mean, sd = self.left_out[scenario]
        return np.abs(self.measurements.ln_k - mean) < 1.645 * sd

    def grid_error(self) -> float:
        """Give the grid error that the fit carries, as a relative sd."""
        if not (self.study.plan.carries_grid_error and self.resolution is not None):
            return 0.0
        over_priors = Misses(self.resolution.grid_error.values, self.resolution.knee.values).typical
        return max((each.grid_error for each in self.improvements.values()), default=over_priors)

    def statistics(self, scenario: str) -> pd.DataFrame:
        return self.summary[self.summary.scenario == scenario].set_index("parameter")

    def rows(self, table: str, scenario: str) -> pd.DataFrame:
        """Give a scenario's part of a table, which is empty if the study has no such table."""
        whole = self.tables.get(table)
        return pd.DataFrame() if whole is None else whole[whole.scenario == scenario]

    def heading(self, scenario: str) -> str:
        return "" if list(self.study.scenarios) == ["base"] else scenario
