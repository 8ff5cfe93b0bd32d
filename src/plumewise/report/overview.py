"""What was read from a study, in words."""

from collections.abc import Iterator

import numpy as np

from plumewise.parameters.priors import Prior, span
from plumewise.parameters.space import Block
from plumewise.site.hydraulics import BED
from plumewise.site.medium import TRANSPORT
from plumewise.site.releases import KEYS
from plumewise.site.sources import SMOOTHNESS, UNITS
from plumewise.site.units import MOMENT
from plumewise.study.plan import TABLE, Route, run_counts
from plumewise.study.study import Study

Rows = Iterator[tuple[str, str]]


def overview(study: Study) -> list[tuple[str, str]]:
    parts = [_site, _conductivity]
    parts += (
        [_own_model if study.aquifer.model else _flow, _transport, _sources, _observations]
        if study.space.sources
        else []
    )
    rows = [row for part in parts for row in part(study)]
    rows.append(("Route", _route(study)))
    rows += [("Table", text) for text in study.tables_read]
    rows += [
        (name, _prior(study, name, prior))
        for name, prior in study.priors.items()
        if not study.parameters[name].is_score
    ]
    if study.plan.realizations:
        rows.append(
            (
                "Forecast",
                f"{_count(study.plan.realizations, 'run')}, {_times(study, study.forecast_times)}",
            )
        )
    return [*rows, ("Scenarios", ", ".join(study.scenarios))]


def _route(study: Study) -> str:
    plan, sentences = study.plan, [study.plan.why]
    if plan.route == Route.RESPONSE and plan.emulator != TABLE:
        near = f", and up to {plan.rounds.runs:,} near the answer" * bool(plan.rounds.runs)
        runs = plan.training + plan.testing
        sentences.append(f"The surrogate ({plan.emulator}) takes {runs:,} engine runs{near}.")
    if study.heads and not study.file.fits_heads:
        sentences.append("The heads set the boundary's trend.")
    return " ".join(sentences)


def _site(study: Study) -> Rows:
    aquifer, grid, units = study.aquifer, study.aquifer.grid, study.units
    yield "Units", f"{units.length}, {units.time}, {units.concentration}; mass in {units.mass}"
    if aquifer.model:
        return
    cells = [
        f"{grid.nx} by {grid.ny} cells of {grid.dx:g} by {grid.dy:g} {units.length}",
        f"{aquifer.active.sum():,} in the aquifer",
        f"origin ({grid.west:.10g}, {grid.south:.10g})",
    ]
    cells += [f"turned {grid.rotation:g} degrees"] * bool(grid.rotation) + [str(grid.crs)] * bool(
        grid.crs
    )
    yield "Grid", ", ".join(cells)


def _conductivity(study: Study) -> Rows:
    unit, symbol = study.units.conductivity, study.units.symbol
    if study.k is not None:
        known = "the model's" if study.aquifer.model else "known"
        uncertain = any(each.key == "k" for each in study.space.parameters.values())
        known = f"{known}, {_range(study.k[study.aquifer.cells.active.ravel()])} {unit}"
        yield "K", "uncertain, as below" if uncertain else known
    if not study.field:
        return
    if study.aquifer.model:
        count, covariance = (
            len(study.measurements.ln_k) if study.measurements else 0,
            study.field.covariance,
        )
        where = "in three dimensions" if covariance.vertical else "layer by layer"
        yield "ln K", f"the model's, plus a random field {where}, measured in {count:,} cells"
        return
    text = f"a random field with {study.field.covariance.name} covariance"
    if study.measurements and len(ln_k := study.measurements.ln_k):
        text += f", measured at {len(ln_k):,} places, {_range(np.exp(ln_k))} {unit}"
        text += f"; ln {symbol} averages {ln_k.mean():.2f}"
    yield symbol, text
    values = study.field.space.values
    fixed = [f"{name} {value:g}" for name, value in values.items() if isinstance(value, float)]
    typical = _range(np.exp(span(values["conductivity.mean"])))
    yield f"ln {symbol}", ", ".join([*fixed, f"typical {symbol} is {typical} {unit}"])


def _flow(study: Study) -> Rows:
    aquifer, units, first = study.aquifer, study.units, study.aquifer.hydraulics.periods[0]
    yield "Engine", str(study.engine.name)
    flow = ["confined" if aquifer.cells.confined else "unconfined"]
    if aquifer.hydraulics.fixed.any():
        heads = _range(first.fixed_head[aquifer.hydraulics.fixed], 5)
        flow.append(f"{aquifer.hydraulics.fixed.sum():,} fixed heads of {heads} {units.length}")
    rivers = np.isfinite(first.exchanges[:, BED])
    flow += [
        f"{n:,} {kind} cells"
        for n, kind in ((rivers.sum(), "river"), ((~rivers).sum(), "general-head"))
        if n
    ]
    flow += [f"recharge {first.recharge:g} {units.conductivity}"] * bool(first.recharge)
    for well, rate in zip(study.file.aquifer.pumping, first.pumping):
        verb = "injects" if rate < 0 else "pumps out"
        flow.append(f"{well.name} {verb} {abs(rate):g} {units.spelt(UNITS['water_rate'])}")
    periods = (
        "" if aquifer.flow.steady else f"{len(aquifer.hydraulics.periods)} periods; in the first, "
    )
    middles = "; each prior is taken at its middle here" * bool(aquifer.hydraulics.stress_places)
    yield "Flow", periods + ", ".join(flow) + middles
    if trend := aquifer.hydraulics.trend:
        yield (
            "Trend",
            (
                f"a gradient of {trend.gradient:.2g}, bearing {trend.direction:.0f} degrees; "
                f"the plane misses the levels by {trend.misfit:.2g} {units.length}"
            ),
        )


def _own_model(study: Study) -> Rows:
    model = study.aquifer.own
    cells, (west, south, rotation) = model.cells, model.cells.plan.placing
    yield (
        "Model",
        (
            f"{model.flow_name}, {'DIS' if len(cells.shape) == 3 else 'DISV'} of "
            f"{' by '.join(map(str, cells.shape))}, {cells.active.sum():,} active, origin "
            f"({west:.10g}, {south:.10g}), turned {rotation:g} degrees"
        ),
    )
    flow = "steady, and extended over the study's times"
    yield "Flow", flow if model.steady else f"transient, from {study.units.when(model.start)}"
    for note in model.notes:
        yield "Note", note
    counts = run_counts(study, study.plan)
    yield (
        "Runs",
        f"{sum(counts.values()):,}: " + ", ".join(f"{n:,} {why}" for why, n in counts.items()),
    )


def _transport(study: Study) -> Rows:
    aquifer, units = study.aquifer, study.units
    if aquifer.model and aquifer.model.transport_name:
        yield "Transport", f"the model's own, {aquifer.model.transport_name}"
        return
    known = [
        f"{key} {getattr(aquifer, key):g} {units.spelt(kind.unit)}".strip()
        for name, (key, kind) in TRANSPORT.items()
        if name not in study.priors and getattr(aquifer, key) is not None
    ]
    yield "Transport", ", ".join(known)


def _sources(study: Study) -> Rows:
    units = study.units
    for section in study.file.sources:
        names = study.space.of_source(section.name)
        values = {key: study.space.values[name] for key, name in names.items() if key in UNITS}
        known = [
            f"{key} {units.when(value)}"
            if key in ("start", "end")
            else f"{key} {value:.10g} {units.spelt(UNITS[key])}".strip()
            for key, value in values.items()
            if isinstance(value, float) and np.isfinite(value) and (value or key in KEYS[:3])
        ]
        known += ["within its polygon"] * bool(section.within) + ["an area"] * bool(section.area)
        known += [f"layer {section.layer}"] if section.layer else []
        known += [f"screen {section.screen}"] if section.screen else []
        known += [f"radius {section.radius:g}"] if section.radius else []
        known += ["a spill of one day"] * section.is_spill
        known += ["held at its concentration"] * section.held
        known += [f"probability {section.probability:g}"] if section.probability else []
        known += [f"a history of {section.history.steps} steps"] if section.history else []
        yield f"Source {section.name}", ", ".join(known)
    if study.receptors:
        yield "Receptors", ", ".join(study.receptors)


def _observations(study: Study) -> Rows:
    units = study.units
    if sampling := study.sampling:
        text = f"{len(sampling.time):,} from {_count(len(sampling.wells), 'well')}"
        text += f", {_times(study, sampling.time)}"
        if results := study.results:
            yield "Analyte", study.analyte or "not named in the table"
            text += f", {_range(results.concentration)} {units.concentration}"
            text += f", {results.non_detect.sum():,} non-detects"
            if over_range := np.sum(results.over_range):
                text += f", {over_range:,} over the range"
            text += "; their error is inferred" * results.error_inferred
        yield "Samples", text
    if heads := study.heads:
        yield "Heads", f"at {len(heads.head):,} wells, {_range(heads.head, 5)} {units.length}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _times(study: Study, times: np.ndarray) -> str:
    return " to ".join(dict.fromkeys(map(study.units.when, (times.min(), times.max()))))


def _range(values: np.ndarray, digits: int = 4) -> str:
    ends = values.min(), values.max()
    low, high = (f"{v:,.0f}" if abs(v) >= 1000 else f"{v:.{digits}g}" for v in ends)
    return low if low == high else f"{low} to {high}"


def _prior(study: Study, name: str, prior: Prior) -> str:
    units, parameter = study.units, study.parameters[name]
    digits = (
        9
        if parameter.unit in ("{length}", MOMENT)
        and parameter.block != Block.FIELD
        and parameter.key != SMOOTHNESS
        else 4
    )

    def text(value: float) -> str:
        return (
            units.when(value)
            if units.is_date(parameter.unit)
            else f"{float(f'{value:.{digits}g}'):.10g}"
        )

    kind = "log-uniform" if prior.log else "uniform"
    if np.isfinite(prior.sd):
        kind = f"normal (mean {text(prior.centre)}, sd {prior.sd:.3g})"
    unit = "" if units.is_date(parameter.unit) else units.spelt(parameter.unit)
    return f"{kind}, {text(prior.low)} to {text(prior.high)} {unit}".strip()
