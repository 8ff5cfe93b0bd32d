"""What `plumewise check` says and draws of a study."""

from pathlib import Path

import matplotlib as mpl
import numpy as np

from plumewise.report.numbers import rounded
from plumewise.report.plotting import STYLE
from plumewise.report.site import site_map
from plumewise.study.priors import Prior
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
    rows.append(("Sources", ", ".join(study.sources.names)))
    if sampling := study.sampling:
        text = f"{len(sampling.time):,} from {len(sampling.wells):,} wells"
        text += f", at times {_range(sampling.time)} {units.time}"
        if results := study.results:
            text += f", {_range(results.concentration)} {units.concentration}"
            text += f", {results.non_detect.sum():,} non-detects"
        rows.append(("Samples", text))
        runs = study.file.emulator.training + study.file.emulator.testing
        trained = f"surrogate ({study.emulator}), from {runs:,} engine runs"
        rows.append(("Emulator", "response table" if study.emulator == "table" else trained))
    rows += [(name, f"{_prior(prior)} {units.of(name)}") for name, prior in study.priors.items()]
    if study.realizations:
        times = f"{_range(study.forecast_times)} {units.time}"
        rows.append(("Forecast", f"{study.realizations:,} runs, to times {times}"))
    return [*rows, ("Scenarios", ", ".join(study.scenarios))]


def draw_site(study: Study, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with mpl.rc_context(STYLE):
        measured = study.measurements.places if study.measurements else None
        site_map(study, study.k, measured=measured).figure.savefig(path, dpi=120)


def _range(values: np.ndarray) -> str:
    low, high = (f"{v:,.0f}" if abs(v) >= 100 else rounded(v) for v in (values.min(), values.max()))
    return low if low == high else f"{low} to {high}"


def _prior(prior: Prior) -> str:
    kind = "log-uniform" if prior.log else "uniform"
    if np.isfinite(prior.sd):
        kind = f"normal (mean {prior.centre:.10g}, sd {prior.sd:g})"
    return f"{kind}, {prior.low:.10g} to {prior.high:.10g}"
