"""The answer in plain sentences."""

from types import SimpleNamespace

import numpy as np
import xarray as xr

from plumewise.inference.posterior import has_converged
from plumewise.parameters.space import Block
from plumewise.report.findings import Findings
from plumewise.report.numbers import listed, percent, rounded, told, told_date
from plumewise.report.plotting import central
from plumewise.report.plume_answer import on, plume_today
from plumewise.report.receptor_answer import receptor_basis, receptor_paragraphs
from plumewise.report.record_checks import hindcast_sentences, trend_sentences
from plumewise.site.sources import FRACTION, RESIDUAL_HALF_LIFE, SMOOTHNESS

SOURCE_PHRASES = {
    "x": "lies at x = {}",
    "y": "lies at y = {}",
    "start": "began at time {}",
    "end": "ended at time {}",
    "mass_rate": "released {}",
    "mass": "released {}",
    "water_rate": "injected {} of water",
    "concentration": "had a concentration of {}",
    "half_life": "faded with a half-life of {}",
    FRACTION: "went on after its end at a share of {}",
    RESIDUAL_HALF_LIFE: "then faded with a half-life of {}",
}


def answer(findings: Findings, scenario: str) -> list[str]:
    """Write a scenario's answer, as paragraphs."""
    study, posterior = findings.study, findings.posteriors.get(scenario)
    if posterior is not None and not has_converged(posterior):
        checks = posterior["diagnostics"].attrs
        return [
            f"No answer: the chains did not converge in {checks['steps']:,} steps. The worst R-hat "
            f"is {checks['worst_r_hat']:.3f} (at most {checks['r_hat_limit']} is needed) and the "
            f"least effective sample size {checks['least_ess']:,.0f} (at least "
            f"{checks['ess_limit']:,}). Raise sampler.max_steps, or narrow the priors."
        ]
    sources = _sources(findings, scenario) if study.sampling else []
    paragraphs = [sources + _mass(findings, scenario), _aquifer(findings, scenario)]
    paragraphs.append(hindcast_sentences(findings, scenario) + trend_sentences(findings))
    if scenario in findings.forecasts:
        paragraphs.append(plume_today(findings, scenario))
        paragraphs.append(_forecast(findings, findings.forecasts[scenario]))
    elif scenario in findings.fields:
        paragraphs[1].append(f"{study.field_count:,} conditional fields were drawn.")
    paragraphs += receptor_paragraphs(findings, scenario)
    return [" ".join(each) for each in [*paragraphs, _drilling(findings, scenario)] if each]


def _sources(findings: Findings, scenario: str) -> list[str]:
    sentences, present = [], findings.presence(scenario)
    if present is not None:
        counts = present.sum(axis=1).value_counts(normalize=True).sort_index()
        chances = [f"{n} ({percent(share)})" for n, share in counts.items() if share >= 0.005]
        sentences.append(f"The number of sources is {' or '.join(chances)}.")
    for name in findings.study.space.sources:
        subject = f"The source {name}"
        if present is not None and name in findings.study.space.suspects:
            chance = percent(present[name].mean())
            sentences.append(f"The chance that {name} released anything is {chance}.")
            subject = "If so, it"
        names = findings.study.space.of_source(name)
        phrases = {names[key]: phrase for key, phrase in SOURCE_PHRASES.items() if key in names}
        if parts := _phrases(findings, scenario, phrases):
            joined = (
                listed(parts).replace(", lies at y", " and y").replace("and lies at y", "and y")
            )
            if SMOOTHNESS in names:
                joined = joined.replace("released", "released on average")
            sentences.append(f"{subject} {joined}.")
    return sentences


def _mass(findings: Findings, scenario: str) -> list[str]:
    if (table := findings.tables.get("mass")) is None:
        return []
    row, units = table[table.scenario == scenario].iloc[-1], findings.study.units
    unit, size = units.mass_for(row.q50)
    mass = told(row[["q05", "q50", "q95"]] / size, unit)
    return [f"The total released by {units.when(row.time)} is {mass}."]


def _aquifer(findings: Findings, scenario: str) -> list[str]:
    study, sentences = findings.study, []

    def told_of(block: Block, phrase: str) -> list[str]:
        named = (each for each in study.parameters.items() if each[1].block == block)
        phrases = {
            name: phrase % p.label.replace("{", "{{").replace("}", "}}")
            for name, p in named
            if p.label
        }
        return _phrases(findings, scenario, phrases)

    if parts := told_of(Block.FIELD, "%s of {}"):
        symbol = study.units.symbol
        sentences.append(
            f"With {symbol} in {study.units.conductivity}, ln {symbol} has {listed(parts)}."
        )
    if parts := told_of(Block.MEDIUM, "%s is {}"):
        sentences.append(f"In the aquifer, {listed(parts)}.")
    fit = findings.posteriors.get(scenario, {}).get("fit")
    if fit is not None and "factor" in fit.attrs:
        sentences.append(f"The model misses a typical sample by a factor of {fit.factor:.2g}.")
    return sentences


def _phrases(findings: Findings, scenario: str, phrases: dict[str, str]) -> list[str]:
    statistics, units = findings.statistics(scenario), findings.study.units
    known = statistics[statistics.q50.notna()]
    return [
        phrase.replace("at time ", "").format(told_date(known.loc[name], units))
        if units.is_date(findings.study.parameters[name].unit)
        else phrase.format(told(known.loc[name], units.spelt(findings.study.parameters[name].unit)))
        for name, phrase in phrases.items()
        if name in known.index
    ]


def _forecast(findings: Findings, forecast: xr.Dataset) -> list[str]:
    units, grid, last = findings.study.units, findings.study.aquifer.cells, forecast.isel(time=-1)

    def spread(values: xr.DataArray, unit: str) -> str:
        low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
        return told(SimpleNamespace(q05=low, q50=middle, q95=high), unit)

    when = on(float(last.time), units)
    if not last.peak.max() > 0:
        return [f"{when} no plume is left."]
    _, middle = central(findings.study, last)
    x, y = grid.plan.centres()[np.nanargmax(middle.values) % grid.plan.size]
    sentences = [
        f"{when} the highest "
        f"concentration in any cell is {spread(last.peak, units.concentration)}, around "
        f"{_place(findings, x, y)}."
    ]
    if "area_above" in forecast:
        limit = f"{forecast.attrs['concentration_threshold']:g} {units.concentration}"
        area = spread(last.area_above, f"{units.length}²")
        sentences.append(f"The plume above {limit} then covers {area}.")
        if forecast.attrs["realizations"] > 1:
            likely = last.concentration_exceedance.values.reshape(grid.layers, -1) >= 0.05
            at_risk = float(likely.any(axis=0) @ grid.plan.areas)
            sentences.append(
                f"The chance of passing it is 5% or more on {rounded(at_risk)} {units.length}²."
            )
    return sentences


def _drilling(findings: Findings, scenario: str) -> list[str]:
    if (best := findings.tables.get("drilling")) is None:
        return []
    for row in best[best.scenario == scenario].head(1).itertuples():
        return [f"One more sample would tell most at {_place(findings, row.x, row.y)}."]
    return ["No further sample would tell anything: the realizations all agree."]


def _place(findings: Findings, x: float, y: float) -> str:
    cell = findings.study.aquifer.grid.dx
    return f"x = {rounded(x, cell)} and y = {rounded(y, cell)} {findings.study.units.length}"


def basis(findings: Findings) -> str:
    """How to read the answer, and what it takes for granted."""
    study = findings.study
    if not study.priors and not study.field:
        text = "This study has no priors, so it is one model run."
        return text + _grid_error_basis(findings)
    text = "Each figure is a median, and the range in brackets holds 90% of the probability."
    if not study.space.sources:
        return f"{text} The ranges take the covariance model as known."
    known = "the aquifer (apart from K)" if study.field else "the aquifer (K included)"
    if study.space.priors_in(Block.MEDIUM):
        known = "all that has no prior"
    text += f" The ranges take {known} and the list of sources as known."
    if study.results and study.results.error_inferred:
        text += " They allow for the model's misfit, and the forecast starts from the samples."
    elif study.aquifer.model:
        text += " They leave out the error of the model's own grid."
    elif findings.resolution is not None and study.truth is None:
        carried = findings.grid_error() > 0
        text += f" The sources' ranges {'allow for' if carried else 'leave out'} grid error."
    text += _grid_error_basis(findings)
    return text + (" The data are synthetic." if study.truth is not None else "")


def _grid_error_basis(findings: Findings) -> str:
    """What the forecast does about grid error."""
    errors = [each.attrs["grid_error"] for each in findings.forecasts.values()]
    if findings.study.aquifer.model or not errors:
        return ""
    size = (
        f", measured at {np.nanmax(errors):.1%} of the plume" if np.isfinite(errors).any() else ""
    )
    return f"{receptor_basis(findings)} Maps and areas leave out grid error{size}."
