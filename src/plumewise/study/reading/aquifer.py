"""The `aquifer` section, but for its cells, its boundaries and its K."""

from pathlib import Path

import numpy as np

from plumewise.errors import at
from plumewise.parameters.priors import Prior, Priors
from plumewise.site.aquifer import TRANSPORT, TREND, Aquifer
from plumewise.site.grid import Grid
from plumewise.site.samples import Heads
from plumewise.site.trend import Trend, fit_trend
from plumewise.study.reading.boundaries import with_stresses
from plumewise.study.reading.values import middle, possible_range, read_value
from plumewise.study.schema.aquifer import AquiferSection

TREND_REACH = 3  # sd


def transport_values(section: AquiferSection, grid: Grid) -> dict[str, float | Prior]:
    values = {}
    for name, key in TRANSPORT.items():
        nested = name.startswith("dispersivity")
        owner, place = section.dispersivity if nested else section, name.split(".")[not nested :]
        if (written := getattr(owner, key, None)) is not None and (
            section.modflow6 or key != "vertical"
        ):
            values[name] = read_value(written, possible_range(name, grid), ("aquifer", *place))
    return values


def read_aquifer(
    section: AquiferSection,
    folder: Path,
    grid: Grid,
    zones: dict[str, np.ndarray],
    heads: Heads | None,
) -> Aquifer:
    """With the middle of each prior. A study with no flow gets a unit thickness."""
    active, trend = np.zeros(grid.size, bool), None
    active[np.concatenate(list(zones.values()))] = True
    if heads and section.has_trend:
        with at("observations", "heads"):
            trend = fit_trend(heads.places, heads.head)
    aquifer = Aquifer(
        grid=grid,
        active=active,
        top=1.0 if section.top is None else section.top,
        bottom=section.bottom or 0.0,
        confined=section.confined,
        pump_places=np.array([(well.x, well.y) for well in section.pumping]).reshape(-1, 2),
        refine=section.grid.refine if section.grid else None,
        specific_storage=section.storage.specific_storage if section.storage else 0.0,
        specific_yield=(section.storage and section.storage.specific_yield) or 0.0,
        zones=zones if section.zones else {},
        trend=trend,
    )
    middles = {name: middle(value) for name, value in transport_values(section, grid).items()}
    return with_stresses(aquifer.with_values(middles), section, folder)


def trend_priors(trend: Trend | None, widening: float) -> Priors:
    """The fit's own uncertainty. Levels that lie on a plane leave none."""
    if trend is None or trend.errors[0] < 1e-3 * trend.gradient:
        return {}
    priors = {}
    for (name, key), error in zip(TREND.items(), trend.errors):
        centre, sd = getattr(trend, key), widening * error
        reach = min(TREND_REACH * sd, 0.9 * centre if key == "gradient" else 90)
        priors[name] = Prior(centre - reach, centre + reach, centre=centre, sd=sd)
    return priors
