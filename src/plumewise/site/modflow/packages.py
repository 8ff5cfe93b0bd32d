"""What a model's packages mean for a study. Any package that is not named here is refused."""

from plumewise.errors import StudyError
from plumewise.site.modflow import solute
from plumewise.site.modflow.files import ModelFiles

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
        if "NETCDF" in model.name_file.options:
            raise StudyError(f"{model.name} has NetCDF input, which Plumewise cannot handle")
        if model.joined_to_itself:
            raise StudyError(
                f"{model.name} has an exchange with itself ({model.kind}-{model.kind}), which "
                "Plumewise cannot handle"
            )
    for package in flow.of_kind(*DENSITY):
        words = {word.upper() for row in package.rows("PACKAGEDATA") for word in row}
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
    if solute.has_mixed_boundary(transport):
        return "a mixed condition in SSM6 cannot run backward"
    return solute.nonlinearity(transport)


def evaporating(flow: ModelFiles, transport: ModelFiles | None) -> list[str]:
    """Name the packages with evapotranspiration of whose solute the transport model is silent."""
    settled = {row[0].upper() for row in solute.mixing_rows(transport)}
    found = flow.of_kind("EVT6")
    if not is_coupled(flow, transport):  # There, UZF has one concentration for all of its flows.
        found += [package for package in flow.of_kind("UZF6") if "SIMULATE_ET" in package.options]
    return [package.name for package in found if package.name not in settled]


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
