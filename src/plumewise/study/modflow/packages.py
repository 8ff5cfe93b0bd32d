"""What a model's packages mean for a study. Any package that is not named here is refused."""

import re

from plumewise.errors import StudyError
from plumewise.study.modflow.files import (
    ModelFiles,
    options,
    period_numbers,
    read,
    rows,
)

STRESSES = ("CHD6", "WEL6", "DRN6", "RIV6", "GHB6", "RCH6", "EVT6")
WATER_BODIES = {"LAK6": "LKT6", "SFR6": "SFT6", "MAW6": "MWT6", "UZF6": "UZT6", "MVR6": "MVT6"}
DENSITY = ("BUY6", "VSC6")
GRIDS = ("DIS6", "DISV6")
KNOWN = {
    "GWF6": {*GRIDS, "IC6", "NPF6", "STO6", "HFB6", "GNC6", *STRESSES, *WATER_BODIES, *DENSITY},
    "GWT6": {
        *GRIDS,
        "IC6",
        "ADV6",
        "DSP6",
        "MST6",
        "IST6",
        "SSM6",
        "SRC6",
        "CNC6",
        *WATER_BODIES.values(),
    },
}


def choose_models(
    models: list[ModelFiles], wanted: str | None
) -> tuple[ModelFiles, ModelFiles | None]:
    flows, transports = ([model for model in models if model.kind == kind] for kind in KNOWN)
    if len(flows) != 1:
        names = ", ".join(model.name for model in flows) or "none"
        raise StudyError(f"the simulation must have one flow model (GWF6), and has: {names}")
    chosen = [model for model in transports if (wanted or model.name).upper() == model.name.upper()]
    if len(chosen) > 1 or (wanted and not chosen):
        names = ", ".join(model.name for model in transports) or "none"
        raise StudyError(f"the transport models are: {names}. Choose one with `transport_model:`")
    flow, transport = flows[0], chosen[0] if chosen else None
    for model in filter(None, (flow, transport)):
        for package in model.packages:
            if package.kind not in KNOWN[model.kind]:
                raise StudyError(
                    f"{model.name} has the package {package.kind}, which Plumewise cannot handle"
                )
        if any(row[0].upper() == "NETCDF" for row in model.options):
            raise StudyError(f"{model.name} has NetCDF input, which Plumewise cannot handle")
    for package in flow.of_kind(*DENSITY):
        words = {word.upper() for row in rows(read(package.path), "PACKAGEDATA") for word in row}
        others = [
            model.name for model in models if model is not transport and model.name.upper() in words
        ]
        if others or not transport:
            raise StudyError(f"{package.kind} must depend on the study's transport model alone")
    if flow.of_kind("MVR6") and not (transport and transport.of_kind("MVT6")):
        raise StudyError("the water mover MVR6 needs a transport model of your own, with MVT6")
    return flow, transport


def is_coupled(flow: ModelFiles, transport: ModelFiles | None) -> bool:
    return bool(flow.of_kind(*DENSITY) or (transport and transport.of_kind(*WATER_BODIES.values())))


def obstacle_to_backward_runs(flow: ModelFiles, transport: ModelFiles | None) -> str | None:
    for package in flow.of_kind(*DENSITY):
        return f"the flow depends on the concentration ({package.kind})"
    for package in transport.of_kind("CNC6", "IST6", *WATER_BODIES.values()) if transport else ():
        return f"{package.kind} cannot run backward"
    for package in transport.of_kind("MST6") if transport else ():
        settings = options(read(package.path))
        if (isotherm := " ".join(settings.get("SORPTION", [])).upper()) not in ("", "LINEAR"):
            return f"{isotherm.title()} sorption is not linear"
        if "ZERO_ORDER_DECAY" in settings:
            return "zero-order decay is not linear"
    for package in transport.of_kind("SSM6") if transport else ():
        if re.search(r"(?i)\b(AUX)?MIXED\b", read(package.path)):
            return "a mixed condition in SSM6 cannot run backward"
    return None


def has_time_series(model: ModelFiles) -> bool:
    return any(
        {"TS6", "TAS6", "TVK6", "TVS6"} & options(read(p.path)).keys() for p in model.packages
    )


def stresses_change(flow: ModelFiles) -> bool:
    changing = (package for package in flow.packages if package.kind != "STO6")
    return has_time_series(flow) or any(
        max(period_numbers(read(p.path)), default=1) > 1 for p in changing
    )


def steady_periods(flow: ModelFiles) -> list[bool]:
    """One for each period that STO names. Until it names one, flow is transient."""
    for package in flow.of_kind("STO6"):
        text = read(package.path)
        stated = [row[0].upper() == "STEADY-STATE" for row in rows(text, "PERIOD")]
        return stated if period_numbers(text)[:1] == [1] and stated else [False, *stated]
    return [True]


def adds_solute(transport: ModelFiles) -> bool:
    """Apart from its initial concentrations."""
    texts = [read(package.path) for package in transport.of_kind("SSM6")]
    given = any(rows(text, block) for text in texts for block in ("SOURCES", "FILEINPUT"))
    return given or bool(transport.of_kind("SRC6", "CNC6", "IST6", *WATER_BODIES.values()))


def remarks(models: list[ModelFiles], flow: ModelFiles, transport: ModelFiles | None) -> list[str]:
    """Whatever is used otherwise than its author might expect."""
    found = [
        f"{m.name} ({m.kind}) is not run" for m in models if m is not flow and m is not transport
    ]
    carried = {package.kind for package in transport.packages} if transport else set()
    for kind in dict.fromkeys(package.kind for package in flow.of_kind(*WATER_BODIES)):
        if WATER_BODIES[kind] not in carried:
            found.append(f"{kind} takes solute out of the aquifer and does not carry it on")
    return found
