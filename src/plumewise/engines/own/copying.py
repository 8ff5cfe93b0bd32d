"""Copies of a user's flow and transport models, with the output that Plumewise needs."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from plumewise.engines.modflow import inputs
from plumewise.engines.modflow.transport import run_mf6
from plumewise.errors import EngineError, PlumewiseError
from plumewise.site.modflow import files, packages, stresses
from plumewise.site.modflow.files import Copy, ModelFiles, Package
from plumewise.site.modflow.model import OwnModel
from plumewise.site.modflow.syntax import InputFile, keyword, write

FLOW_OUTPUT = {"NPF6": ("SAVE_SPECIFIC_DISCHARGE", "SAVE_SATURATION")}


def modflows_reason(folder: Path) -> str | None:
    """Get what MODFLOW itself says of a model that cannot be read, from a copy."""
    with tempfile.TemporaryDirectory(prefix="plumewise-") as name:
        try:
            flows = (model for model in files.read_folder(folder) if model.kind == "GWF6")
            for number, flow in enumerate(flows):
                solver = copy_flow(flow, copy := copy_into(Path(name, str(number))))
                inputs.write_simulation(copy.folder, {"GWF6": (flow.name, solver)})
                if (timing := copy.folder / copy.add(flow.timing)).exists():
                    shutil.copyfile(timing, copy.folder / "run.tdis")
                run_mf6(copy.folder, 60, "--mode", "validate")
        except EngineError as error:
            return str(error)
        except PlumewiseError:
            pass
    return None


def copy_into(folder: Path) -> Copy:
    folder.mkdir()
    return Copy(folder)


def _listed(package: Package, copy: Copy) -> str:
    name = copy.add(package, *FLOW_OUTPUT.get(package.kind, ()))
    return f"{package.kind} {name} '{package.name}'"


def copy_flow(flow: ModelFiles, copy: Copy, saved: str = "LAST") -> str:
    """Copy the flow, to save `ALL` steps or each period's `LAST`. Returns its solver's file."""
    options = [line for line in files.kept_options(flow.name_file) if keyword(line) != "SAVE_FLOWS"]
    write(
        copy.folder / "gwf6.nam",
        ("OPTIONS", [*options, "SAVE_FLOWS"]),
        ("PACKAGES", [*(_listed(package, copy) for package in flow.packages), "OC6 flow.oc"]),
    )
    inputs.write_flow_output(copy.folder, np.array([True]), saved)
    return copy.add(flow.solver) if flow.solver else "its-solver"


def copy_transport(
    model: OwnModel, transport: ModelFiles | None, flow: ModelFiles, copy: Copy, clean: bool = False
) -> tuple[str, str]:
    """Copy the user's transport, or build one on the flow's grid. A `clean` one has no solute of
    its own. Returns its name and its solver's file."""
    if transport is None:
        grid = flow.only(*packages.GRIDS)
        listed = [_listed(grid, copy), *inputs.BUILT, *inputs.CLEAN]
        inputs.flatten(copy.of(grid), model.cells.shape)
    else:
        dropped = ("IC6", "SSM6", "SRC6") if clean else ()
        listed = [_listed(p, copy) for p in transport.packages if p.kind not in dropped]
        listed += inputs.CLEAN * clean
        for package in transport.of_kind("SSM6") if model.coupled else ():
            evaporating = [each for each in flow.packages if each.name in model.evaporating]
            _leave_solute_behind(copy.of(package), evaporating)
    listed += inputs.FOLLOWING + inputs.LINKED * (not model.coupled)
    options = files.kept_options(transport.name_file) if transport else []
    inputs.write_transport_model(copy.folder, listed, options)
    name = transport.name if transport else "plume"
    if transport and transport.solver and model.has_sources and not clean:
        return name, copy.add(transport.solver)
    return name, "run.ims"


def _leave_solute_behind(mixing: InputFile, evaporating: list[Package]) -> None:
    """Give evapotranspiration a concentration of 0, where flow and transport are one run."""
    rows = [line for block in mixing.named("FILEINPUT") for line in block.lines()]
    for package in evaporating:
        path = mixing.folder / f"clean-{len(rows)}.spc"
        rows.append(f"'{package.name}' SPC6 FILEIN {path.name} MIXED")
        if stresses.has_arrays(package):
            write(path, ("OPTIONS", ["READASARRAYS"]), ("PERIOD 1", ["CONCENTRATION\nCONSTANT 0"]))
        else:
            count = package.dimensions["MAXBOUND"]
            zeros = [f"{number + 1} CONCENTRATION 0" for number in range(count)]
            write(path, ("OPTIONS", []), ("DIMENSIONS", [f"MAXBOUND {count}"]), ("PERIOD 1", zeros))
    kept = [(block.heading, [block.text]) for block in mixing.blocks if block.name != "FILEINPUT"]
    write(mixing.path, *kept, *[("FILEINPUT", rows)] * bool(rows))


def renumber_periods(folder: Path, numbers: np.ndarray) -> None:
    """Move each PERIOD block of a copy to its new number, or drop it where that is 0."""
    for path in folder.glob(f"{files.INPUT_PREFIX}*"):
        file = InputFile(path, folder)
        if periods := file.named("PERIOD"):
            moved = {numbers[b.period - 1]: b.text for b in periods if b.period <= len(numbers)}
            write(
                path,
                *[(block.heading, [block.text]) for block in file.blocks if block.name != "PERIOD"],
                *[(f"PERIOD {number}", [text]) for number, text in moved.items() if number],
            )
