"""What was read from a study, in words."""

import numpy as np

from plumewise.study.priors import Prior, span
from plumewise.study.releases import KEYS
from plumewise.study.sources import is_shape
from plumewise.study.study import Study


def overview(study: Study) -> list[tuple[str, str]]:
    aquifer, grid, units = study.aquifer, study.aquifer.grid, study.units
    rows = [
        ("Units", f"{units.length}, {units.time}, {units.concentration}; mass in {units.mass}"),
        (
            "Aquifer",
            f"{'confined' if aquifer.confined else 'unconfined'}, {aquifer.active.sum():,} cells "
            f"of {grid.dx:g} by {grid.dy:g} {units.length}, {aquifer.held.sum():,} at a fixed head",
        ),
        ("Engine", str(study.engine.name)),
    ]
    if study.k is not None:
        rows.append(("K", f"known, {_range(study.k[aquifer.active])} {units.conductivity}"))
    elif study.measurements and len(ln_k := study.measurements.ln_k):
        measured = f"measured at {len(ln_k):,} places, {_range(np.exp(ln_k))} {units.conductivity}"
        rows.append(("K", f"a random field, {measured}; ln K averages {ln_k.mean():.2f}"))
    else:
        rows.append(("K", "a random field"))
    if study.field:
        values = study.field.parameters.values
        known = [f"{name} {value:g}" for name, value in values.items() if isinstance(value, float)]
        typical = _range(np.exp(span(values["conductivity.mean"])))
        rows.append(
            ("ln K", ", ".join([*known, f"so typical K is {typical} {units.conductivity}"]))
        )
    transport = (
        f"porosity {aquifer.porosity:g}, dispersivities {aquifer.longitudinal:g} and "
        f"{aquifer.transverse:g} {units.length}, retardation {aquifer.retardation:g}, "
        f"decay {aquifer.decay:g} per {units.time}"
    )
    rows.append(("Transport", transport))
    first = aquifer.periods[0]
    flow = [f"fixed heads {_range(first.fixed_head[aquifer.held], 5)} {units.length}"]
    flow += [f"recharge {first.recharge:g} {units.conductivity}"] * bool(first.recharge)
    for well, rate in zip(study.file.aquifer.pumping, first.pumping):
        verb = "injects" if rate < 0 else "pumps out"
        flow.append(f"{well.name} {verb} {abs(rate):g} {units.of('water_rate')}")
    periods = "" if aquifer.steady else f"{len(aquifer.periods)} periods; in the first, "
    rows.append(("Flow", periods + ", ".join(flow)))
    rows += [("Table", text) for text in study.tables_read]
    for source in study.sources.names:
        values = {key: study.sources.values[f"{source}.{key}"] for key in KEYS}
        known = [
            f"{key} {value:.10g} {units.of(key)}"
            for key, value in values.items()
            if isinstance(value, float) and np.isfinite(value) and (value or key in KEYS[:3])
        ]
        section = study.file.sources[study.sources.names.index(source)]
        known += [f"probability {section.probability:g}"] if section.probability else []
        known += [f"a history of {section.history.steps} steps"] if section.history else []
        rows.append((f"Source {source}", ", ".join(known)))
    if sampling := study.sampling:
        text = f"{len(sampling.time):,} from {len(sampling.wells):,} wells"
        text += f", at times {_range(sampling.time)} {units.time}"
        if results := study.results:
            text += f", {_range(results.concentration)} {units.concentration}"
            text += f", {results.non_detect.sum():,} non-detects"
        rows.append(("Samples", text))
        runs = study.file.emulator.training + study.file.emulator.testing
        trained = f"surrogate ({study.emulator}), from {runs:,} engine runs"
        emulator = "response table" if study.emulator == "table" else trained
        rows.append(("Method", "the field and the sources together" if study.joint else emulator))
    rows += [
        (name, f"{_prior(prior)} {units.of(name)}")
        for name, prior in study.priors.items()
        if not is_shape(name) and not name.endswith(".present")
    ]
    if heads := study.heads:
        rows.append(
            ("Heads", f"{len(heads.head):,} measured, {_range(heads.head, 5)} {units.length}")
        )
    if study.realizations:
        times = f"{_range(study.forecast_times)} {units.time}"
        rows.append(("Forecast", f"{study.realizations:,} runs, to times {times}"))
    return [*rows, ("Scenarios", ", ".join(study.scenarios))]


def _range(values: np.ndarray, digits: int = 4) -> str:
    ends = values.min(), values.max()
    low, high = (f"{v:,.0f}" if abs(v) >= 1000 else f"{v:.{digits}g}" for v in ends)
    return low if low == high else f"{low} to {high}"


def _prior(prior: Prior) -> str:
    kind = "log-uniform" if prior.log else "uniform"
    if np.isfinite(prior.sd):
        kind = f"normal (mean {prior.centre:.10g}, sd {prior.sd:g})"
    return f"{kind}, {prior.low:.10g} to {prior.high:.10g}"
