"""The aquifer's own parameters, and the aquifer that each of their values gives."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from plumewise.parameters.space import ANY_NUMBER, POSITIVE, Block, Effect, Parameter
from plumewise.site.aquifer import Aquifer
from plumewise.site.hydraulics import Hydraulics, Stresses, StressPlace

POROSITY, RETARDATION, DECAY = "aquifer.porosity", "aquifer.retardation", "aquifer.decay"
BACKGROUND, RECHARGE = "aquifer.background", "aquifer.recharge"
UNIFORM_K, ZONE_K = "conductivity.k", "conductivity.zone_"
RESCALING = UNIFORM_K, POROSITY, RETARDATION, DECAY  # what one response table can follow

medium_parameter = partial(Parameter, block=Block.MEDIUM)
_rescaling = partial(medium_parameter, 0.0, effect=Effect.RESCALING)
_flow = partial(medium_parameter, 0.0, effect=Effect.FLOW)


def _dispersivity(direction: str) -> Parameter:
    label = f"the {direction} dispersivity"
    return medium_parameter(0.0, effect=Effect.DISPERSION, unit="{length}", label=label)


# By name: the attribute of the aquifer that each sets, and all but its value.
TRANSPORT = {
    POROSITY: ("porosity", _rescaling(possible=(1e-4, 1), label="the porosity")),
    "dispersivity.longitudinal": ("longitudinal", _dispersivity("longitudinal")),
    "dispersivity.transverse": ("transverse", _dispersivity("transverse")),
    "dispersivity.vertical": ("vertical", _dispersivity("vertical")),
    RETARDATION: ("retardation", _rescaling(possible=(1, np.inf), label="the retardation")),
    DECAY: ("decay", _rescaling(unit="per {time}", label="the decay")),
    BACKGROUND: ("background", medium_parameter(0, unit="{concentration}", label="the background")),
}
TREND = {
    "trend.gradient": ("gradient", _flow()),
    "trend.direction": ("direction", _flow(unit="degrees", possible=ANY_NUMBER)),
}
CONDUCTIVITY = _flow(unit="{conductivity}", possible=POSITIVE, label="K", key="k")


def with_effects_at(
    aquifer: Aquifer, sources: Mapping[str, Parameter], medium: dict[str, Parameter]
) -> dict[str, Parameter]:
    """Give the medium's parameters with the effects that they have at this site."""
    effects = {}
    injects = any(each.effect == Effect.FLOW for each in sources.values())
    if not aquifer.model and aquifer.hydraulics.has_only_fixed_heads and not injects:
        effects[UNIFORM_K] = Effect.RESCALING
    if aquifer.holds_a_source:  # Such a source releases what lies above the background.
        effects[BACKGROUND] = Effect.RELEASE
    return {n: replace(each, effect=effects.get(n, each.effect)) for n, each in medium.items()}


def varied(aquifer: Aquifer, values: Mapping[str, float]) -> Aquifer:
    """Give the aquifer at those of these values that are its own."""
    changes: dict = {key: values[name] for name, (key, _) in TRANSPORT.items() if name in values}
    if not aquifer.model and (flow := _varied_flow(aquifer, values)) is not aquifer.flow:
        changes["flow"] = flow
    return replace(aquifer, **changes) if changes else aquifer


def _varied_flow(aquifer: Aquifer, values: Mapping[str, float]) -> Hydraulics:
    flow = aquifer.hydraulics
    turned: dict = {key: values[name] for name, (key, _) in TREND.items() if name in values}
    places = flow.stress_places.items()
    settings: list = [(place, values[name]) for name, place in places if name in values]
    if flow.trend and turned:
        trend = replace(flow.trend, **turned)
        heads = trend.at(aquifer.grid.centres()[flow.trend_cells])
        settings.append((StressPlace("fixed_head", flow.trend_cells), heads))
        flow = replace(flow, trend=trend)
    for place, value in settings:
        periods = tuple(_with_stress(each, place, value) for each in flow.periods)
        flow = replace(flow, periods=periods)
    return flow


def varied_k(aquifer: Aquifer, k: np.ndarray, values: Mapping[str, float]) -> np.ndarray:
    """Give K by cell at those of these values that are the whole aquifer's K, or a zone's."""
    k = np.full_like(k, values[UNIFORM_K]) if UNIFORM_K in values else k.copy()
    for zone, cells in () if aquifer.model else aquifer.hydraulics.zones.items():
        if ZONE_K + zone in values:
            k[cells] = values[ZONE_K + zone]
    return k


def _with_stress(stresses: Stresses, place: StressPlace, value: float | np.ndarray) -> Stresses:
    setting = getattr(stresses, place.attribute)
    if np.ndim(setting):
        setting = setting.copy()
        column = setting if place.column is None else setting[:, place.column]
        column[place.rows] = place.scale * value
    else:
        setting = value
    return replace(stresses, **{place.attribute: setting})
