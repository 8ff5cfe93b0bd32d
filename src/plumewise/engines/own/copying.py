"""Copies of a user's flow and transport models, with the output that Plumewise needs."""

import contextlib
import re
import shutil
import tempfile
from pathlib import Path

from plumewise.engines.external import run_program
from plumewise.engines.mf6_install import find_mf6
from plumewise.engines.own import inputs
from plumewise.errors import EngineError, PlumewiseError
from plumewise.study.modflow import files, packages
from plumewise.study.modflow.files import Copy, ModelFiles

FLOW_RESULTS = ("flow.hds", "flow.cbc")
DROPPED_OPTIONS = re.compile(r"LIST|PRINT_.*|SAVE_FLOWS|NETCDF_.*", re.IGNORECASE)


def modflows_reason(folder: Path) -> str | None:
    """What MODFLOW itself says of a model that cannot be read, from a copy."""
    with tempfile.TemporaryDirectory(prefix="plumewise-") as name:
        try:
            for number, each in enumerate(files.simulation_folders(folder)):
                for model in (m for m in files.read_models(each) if m.kind == "GWF6"):
                    solver = copy_flow(model, copy := copy_into(Path(name, str(number))), "LAST")
                    inputs.write_simulation(copy.folder, {"GWF6": (model.name, solver)})
                    with contextlib.suppress(OSError):
                        shutil.copyfile(model.timing, copy.folder / "run.tdis")
                    run_program(
                        [find_mf6(), "--mode", "validate"], copy.folder, 60, "normal termination"
                    )
        except EngineError as error:
            return str(error)
        except PlumewiseError:
            pass
    return None


def copy_into(folder: Path) -> Copy:
    folder.mkdir()
    return Copy(folder)


def _kept_options(model: ModelFiles) -> list[str]:
    return [" ".join(row) for row in model.options if not DROPPED_OPTIONS.fullmatch(row[0])]


def copy_flow(flow: ModelFiles, copy: Copy, saved: str) -> str:
    """Returns its solver's file."""
    listed = [f"{p.kind} {copy.add(p.path, flow.folder)} {p.name}" for p in flow.packages]
    for package in flow.of_kind("NPF6"):
        if (path := copy.folder / copy.names[package.path]).exists():
            inputs.add_options(path, "SAVE_SPECIFIC_DISCHARGE", "SAVE_SATURATION")
    files.write(
        copy.folder / "gwf6.nam",
        ("OPTIONS", [*_kept_options(flow), "SAVE_FLOWS"]),
        ("PACKAGES", [*listed, "OC6 flow.oc"]),
    )
    files.write(
        copy.folder / "flow.oc",
        ("OPTIONS", ["HEAD FILEOUT flow.hds", "BUDGET FILEOUT flow.cbc"]),
        ("PERIOD 1", [f"SAVE HEAD {saved}", f"SAVE BUDGET {saved}"]),
    )
    return copy.add(flow.solver or flow.folder / "its-solver", flow.folder)


def copy_transport(
    transport: ModelFiles | None, flow: ModelFiles, copy: Copy, linked: bool, clean: bool = False
) -> tuple[str, str]:
    """The user's, or else one on the flow's grid. Returns its name and its solver's file.

    A `clean` one has no solute of its own, and a `linked` one reads its flow from files.
    """
    own = ["SRC6 run.src plumewise", "OC6 run.oc", "OBS6 run.obs"] + ["FMI6 run.fmi"] * linked
    if transport is None:
        origin, kept, clean = flow, flow.of_kind(*packages.GRIDS), True
        own += ["ADV6 run.adv", "DSP6 run.dsp", "MST6 run.mst"]
    else:
        dropped = ("IC6", "SSM6", "SRC6") if clean else ()
        origin, kept = transport, [p for p in transport.packages if p.kind not in dropped]
    if clean:
        own += ["IC6 run.ic", "SSM6 run.ssm"]
        files.write(copy.folder / "run.ic", inputs.constants({"STRT": 0}))
        files.write(copy.folder / "run.ssm", ("SOURCES", []))
        inputs.write_solver(copy.folder)
    listed = [f"{p.kind} {copy.add(p.path, origin.folder)} {p.name}" for p in kept]
    options = _kept_options(transport) if transport else []
    files.write(copy.folder / "gwt6.nam", ("OPTIONS", options), ("PACKAGES", listed + own))
    results = [
        f"{kind} FILEIN ../flow/{name}"
        for kind, name in zip(("GWFHEAD", "GWFBUDGET"), FLOW_RESULTS)
    ]
    files.write(
        copy.folder / "run.fmi",
        ("OPTIONS", ["FLOW_IMBALANCE_CORRECTION"]),
        ("PACKAGEDATA", results),
    )
    if clean or transport is None or transport.solver is None:
        return "plume", "run.ims"
    return transport.name, copy.add(transport.solver, transport.folder)
