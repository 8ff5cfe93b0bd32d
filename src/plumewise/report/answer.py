"""The answer in plain sentences."""

import numpy as np
import xarray as xr

from plumewise.inference.diagnostics import LEAST_ESS, MOST_R_HAT
from plumewise.inference.posterior import has_converged
from plumewise.report.findings import Findings
from plumewise.report.numbers import estimate, rounded

SOURCE_PHRASES = {
    "x": "lies at x = {}",
    "y": "lies at y = {}",
    "start": "began at time {}",
    "end": "ended at time {}",
    "mass_rate": "released {}",
    "water_rate": "injected {} of water",
    "concentration": "injected at {}",
}
FIELD_PHRASES = {
    "mean": "a mean of {}",
    "variance": "a variance of {}",
    "length": "a correlation length of {}",
}


def answer(findings: Findings, scenario: str) -> list[str]:
    posterior = findings.posteriors.get(scenario)
    if posterior is not None and not has_converged(posterior):
        checks = posterior["diagnostics"]
        return [
            f"No answer: the chains did not converge in {checks.attrs['steps']:,} steps. The worst "
            f"R-hat is {checks.r_hat.values.max():.3f} (at most {MOST_R_HAT} is needed) and the "
            f"least effective sample size {checks.ess.values.min():,.0f} (at least {LEAST_ESS:,}). "
            "Raise sampler.max_steps, or narrow the priors."
        ]
    sentences = []
    if findings.study.infers_sources:
        for name in findings.study.sources.names:
            if parts := _phrases(findings, scenario, name, SOURCE_PHRASES):
                joined = (
                    _listed(parts)
                    .replace(", lies at y", " and y")
                    .replace("and lies at y", "and y")
                )
                sentences.append(f"The source {name} {joined}.")
    if findings.study.infers_field:
        parts = _phrases(findings, scenario, "conductivity", FIELD_PHRASES)
        sentences.append(
            f"With K in {findings.study.units.conductivity}, ln K has {_listed(parts)}."
        )
    if scenario in findings.forecasts:
        sentences += _forecast(findings, findings.forecasts[scenario])
    return sentences


def basis(findings: Findings) -> str:
    """How to read the answer, and what it takes for granted."""
    study = findings.study
    if not study.priors and not study.field:
        return "Nothing in this study is uncertain, so this is one model run with no range."
    known = "the aquifer (apart from K)" if study.field else "the aquifer (K included)"
    text = (
        "Each figure is a median, and the range in brackets holds 90% of the probability. "
        f"The ranges take {known} and the number of sources as known, and leave out grid error."
    )
    return text + (" The data are synthetic." if study.truth is not None else "")


def _phrases(findings: Findings, scenario: str, owner: str, phrases: dict[str, str]) -> list[str]:
    statistics, units = findings.statistics(scenario), findings.study.units
    return [
        phrase.format(estimate(row.q50, row.q05, row.q95, units.of(name)))
        for key, phrase in phrases.items()
        for name, row in statistics.iterrows()
        if name == f"{owner}.{key}"
    ]


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _forecast(findings: Findings, forecast: xr.Dataset) -> list[str]:
    units, last = findings.study.units, forecast.isel(time=-1)
    uncertain = forecast.attrs["realizations"] > 1

    def told(values: xr.DataArray, unit: str) -> str:
        middle, low, high = np.quantile(values, [0.5, 0.05, 0.95])
        return estimate(middle, low, high, unit) if low < high else f"{rounded(middle)} {unit}"

    highest = last.isel(last.concentration_mean.argmax(...))
    sentences = [
        f"At time {float(last.time):.10g} {units.time} the highest concentration in any cell is "
        f"{told(last.peak, units.concentration)}, around "
        f"x = {float(highest.x):,.10g} and y = {float(highest.y):,.10g} {units.length}."
    ]
    if "area_above" in forecast:
        limit = f"{forecast.attrs['concentration_threshold']:g} {units.concentration}"
        area = told(last.area_above, f"{units.length}²")
        sentences.append(f"The plume above {limit} then covers {area}.")
        if uncertain:
            grid = findings.study.aquifer.grid
            at_risk = float((last.concentration_exceedance >= 0.05).sum()) * grid.dx * grid.dy
            sentences.append(
                f"The chance of passing it is 5% or more on {rounded(at_risk)} {units.length}²."
            )
    return sentences
