"""The answer in plain sentences."""

import numpy as np
import xarray as xr

from plumewise.inference.posterior import has_converged
from plumewise.report.findings import Findings
from plumewise.report.numbers import estimate, percent, rounded

SOURCE_PHRASES = {
    "x": "lies at x = {}",
    "y": "lies at y = {}",
    "start": "began at time {}",
    "end": "ended at time {}",
    "mass_rate": "released {}",
    "water_rate": "injected {} of water",
    "concentration": "injected at {}",
}
MOST_RECEPTORS = 5
FIELD_PHRASES = {
    "mean": "a mean of {}",
    "variance": "a variance of {}",
    "length": "a correlation length of {}",
}


def answer(findings: Findings, scenario: str) -> list[str]:
    posterior = findings.posteriors.get(scenario)
    if posterior is not None and not has_converged(posterior):
        checks = posterior["diagnostics"].attrs
        return [
            f"No answer: the chains did not converge in {checks['steps']:,} steps. The worst R-hat "
            f"is {checks['worst_r_hat']:.3f} (at most {checks['r_hat_limit']} is needed) and the "
            f"least effective sample size {checks['least_ess']:,.0f} (at least "
            f"{checks['ess_limit']:,}). Raise sampler.max_steps, or narrow the priors."
        ]
    sentences = []
    if findings.study.infers_sources:
        present = findings.presence(scenario)
        if present is not None:
            counts = present.sum(axis=1).value_counts(normalize=True).sort_index()
            chances = [f"{n} ({percent(share)})" for n, share in counts.items() if share >= 0.005]
            sentences.append(f"The number of sources is {' or '.join(chances)}.")
        for name in findings.study.sources.names:
            subject = f"The source {name}"
            if present is not None and f"{name}.present" in findings.study.priors:
                chance = percent(present[name].mean())
                sentences.append(f"The chance that {name} released anything is {chance}.")
                subject = "If so, it"
            if parts := _phrases(findings, scenario, name, SOURCE_PHRASES):
                joined = (
                    _listed(parts)
                    .replace(", lies at y", " and y")
                    .replace("and lies at y", "and y")
                )
                if f"{name}.smoothness" in findings.study.priors:
                    joined = joined.replace("released", "released on average")
                sentences.append(f"{subject} {joined}.")
    if findings.study.infers_field:
        parts = _phrases(findings, scenario, "conductivity", FIELD_PHRASES)
        sentences.append(
            f"With K in {findings.study.units.conductivity}, ln K has {_listed(parts)}."
        )
    if scenario in findings.forecasts:
        sentences += _forecast(findings, findings.forecasts[scenario])
        sentences += _receptors(findings, scenario)
    if (best := findings.tables.get("drilling")) is not None:
        if not (best.scenario == scenario).any():
            sentences.append("No further sample would tell anything: the realizations all agree.")
        for row in best[best.scenario == scenario].head(1).itertuples():
            place = f"x = {row.x:,.10g} and y = {row.y:,.10g} {findings.study.units.length}"
            sentences.append(f"One more sample would tell most at {place}.")
    return sentences


def _receptors(findings: Findings, scenario: str) -> list[str]:
    if (table := findings.tables.get("receptors")) is None:
        return []
    sentences, unit = [], findings.study.units.concentration
    overall = table[(table.scenario == scenario) & table.time.isna()]
    for row in overall[
        overall.receptor.isin(overall.receptor.unique()[:MOST_RECEPTORS])
    ].itertuples():
        if row.quantity == "concentration":
            highest = (
                estimate(row.q50, row.q05, row.q95, unit)
                if row.q05 < row.q95
                else f"{rounded(row.q50)} {unit}"
            )
            sentences.append(f"At {row.receptor} the concentration reaches {highest}.")
        elif row.quantity == "exceedance" and findings.study.realizations == 1:
            sentences.append(f"That is {'above' if row.mean else 'below'} the threshold.")
        elif row.quantity == "exceedance":
            sentences.append(f"The chance that it passes the threshold is {percent(row.mean)}.")
        else:
            sentences.append(f"The mean share of {row.source} is {percent(row.mean)}.")
    return sentences


def basis(findings: Findings) -> str:
    """How to read the answer, and what it takes for granted."""
    study = findings.study
    if not study.priors and not study.field:
        return "Nothing in this study is uncertain, so this is one model run with no range."
    known = "the aquifer (apart from K)" if study.field else "the aquifer (K included)"
    text = (
        "Each figure is a median, and the range in brackets holds 90% of the probability. "
        f"The ranges take {known} and the list of sources as known."
    )
    if findings.resolution is not None:
        carried = findings.resolution.grid_error.values.any()
        text += f" Those of the sources {'allow for' if carried else 'leave out'} grid error."
    errors = [each.attrs["grid_error"] for each in findings.forecasts.values()]
    if errors:
        size = (
            f", measured at {np.nanmax(errors):.1%} of the plume"
            if np.isfinite(errors).any()
            else ""
        )
        text += f" Those of the forecast leave out grid error{size}."
    if "receptors" in findings.tables:
        text += " Receptors are checked at the forecast's times only."
    return text + (" The data are synthetic." if study.truth is not None else "")


def _phrases(findings: Findings, scenario: str, owner: str, phrases: dict[str, str]) -> list[str]:
    statistics, units = findings.statistics(scenario), findings.study.units
    return [
        phrase.format(estimate(row.q50, row.q05, row.q95, units.of(name)))
        for key, phrase in phrases.items()
        for name, row in statistics.iterrows()
        if name == f"{owner}.{key}" and np.isfinite(row.q50)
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
