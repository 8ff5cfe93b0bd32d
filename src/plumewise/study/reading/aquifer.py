"""The `aquifer` section, but for its cells, its boundaries and its K."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from plumewise.errors import at
from plumewise.parameters.priors import Prior
from plumewise.parameters.space import Effect, Parameter
from plumewise.site.aquifer import Aquifer
from plumewise.site.cells import flat_layer
from plumewise.site.grid import Grid
from plumewise.site.hydraulics import Hydraulics
from plumewise.site.medium import TRANSPORT, TREND, varied
from plumewise.site.samples import Heads
from plumewise.site.trend import Trend, fit_trend
from plumewise.study.reading.boundaries import with_stresses
from plumewise.study.reading.values import middles, read_parameter
from plumewise.study.schema.aquifer import AquiferSection

TREND_REACH = 3  # sd


def transport_parameters(section: AquiferSection) -> dict[str, Parameter]:
    parameters = {}
    for name, (key, kind) in TRANSPORT.items():
        nested = kind.effect == Effect.DISPERSION
        written = getattr(section.dispersivity if nested else section, key, None)
        if written is not None and (section.modflow6 or key != "vertical"):
            place = ("aquifer", "dispersivity", key) if nested else ("aquifer", key)
            parameters[name] = read_parameter(kind, written, place)
    return parameters


def read_aquifer(
    section: AquiferSection,
    folder: Path,
    grid: Grid,
    zones: dict[str, np.ndarray],
    heads: Heads | None,
) -> tuple[Aquifer, dict[str, Parameter]]:
    """Give the aquifer at the middle of each prior, and the parameters of its uncertain stresses.

    A study with no flow gets a unit thickness.
    """
    active, trend = np.zeros(grid.size, bool), None
    active[np.concatenate(list(zones.values()))] = True
    if heads and section.has_trend:
        with at("observations", "heads"):
            trend = fit_trend(heads.places, heads.head)
    top = 1.0 if section.top is None else section.top
    hydraulics = Hydraulics(
        pump_places=np.array([(well.x, well.y) for well in section.pumping]).reshape(-1, 2),
        specific_storage=section.storage.specific_storage if section.storage else 0.0,
        specific_yield=(section.storage and section.storage.specific_yield) or 0.0,
        zones=zones if section.zones else {},
        trend=trend,
    )
    aquifer = Aquifer(
        flat_layer(grid, active, top, section.bottom or 0.0, section.confined),
        hydraulics,
        refine=section.grid.refine if section.grid else None,
    )
    return with_stresses(varied(aquifer, middles(transport_parameters(section))), section, folder)


def trend_parameters(trend: Trend | None, widening: float) -> dict[str, Parameter]:
    """Give the fit's own uncertainty as priors. Levels that lie on a plane leave none."""
    if trend is None or trend.errors[0] < 1e-3 * trend.gradient:
        return {}
    parameters = {}
    for (name, (key, kind)), error in zip(TREND.items(), trend.errors):
        centre, sd = getattr(trend, key), widening * error
        reach = min(TREND_REACH * sd, 0.9 * centre if key == "gradient" else 90)
        prior = Prior(centre - reach, centre + reach, centre=centre, sd=sd)
        parameters[name] = replace(kind, value=prior)
    return parameters
