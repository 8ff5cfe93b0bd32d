"""`aquifer.modflow6`: the user's model, loaded with flopy and checked against the study."""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from plumewise.errors import ModelInputError, StudyError, at
from plumewise.study.aquifer import Aquifer, Stresses
from plumewise.study.modflow import files, packages
from plumewise.study.modflow.model import OwnModel
from plumewise.study.reading import dates
from plumewise.study.reading.aquifer import transport_values
from plumewise.study.reading.conversion import factor
from plumewise.study.reading.model_grid import read_model_cells, under_a_grid
from plumewise.study.reading.values import middle
from plumewise.study.schema.study import StudyFile
from plumewise.study.units import Units

LENGTHS = {"FEET": "ft", "METERS": "m", "CENTIMETERS": "cm"}
TIMES = {"SECONDS": "s", "MINUTES": "min", "HOURS": "h", "DAYS": "d", "YEARS": "yr"}
LOADED = ["DIS6", "DISV6", "NPF6", "STO6", "IC6", "CHD6", "WEL6", "DRN6", "RIV6", "GHB6"]
TRANSPORT_KEYS = {"porosity", "dispersivity", "retardation", "decay"}


def read_own_model(file: StudyFile, folder: Path, units: Units) -> Aquifer:
    """The aquifer's grid is a raster of the model's plan, on which sources are searched for."""
    folder = folder / str(file.aquifer.modflow6)
    with at("aquifer", "modflow6"):
        try:
            model = _read(file, folder, units)
        except ModelInputError as error:
            error.folder = folder
            raise
    grid, under = under_a_grid(model.cells, file.crs)
    aquifer = Aquifer(
        grid=grid,
        active=(under >= 0) & model.cells.active[:, under].any(axis=0),
        top=float(model.cells.top.max()),
        bottom=float(model.cells.bottom.min()),
        confined=True,
        pump_places=np.empty((0, 2)),
        periods=(Stresses(np.full(grid.size, np.nan), np.empty(0), 0.0),),
        refine=1,
        model=replace(model, under_grid=under),
    )
    values = transport_values(file.aquifer, grid)
    return aquifer.with_values({name: middle(value) for name, value in values.items()})


def _read(file: StudyFile, folder: Path, units: Units) -> OwnModel:
    if not (folders := files.simulation_folders(folder)):
        raise StudyError(f"{folder} has no mfsim.nam: name the folder of a MODFLOW 6 simulation")
    models = [model for each in folders for model in files.read_models(each)]
    flow, transport = packages.choose_models(models, file.aquifer.transport_model)
    used = [model for model in (flow, transport) if model]
    digest, notes = files.digest(used), packages.remarks(models, flow, transport)
    _check_transport_keys(file, transport)
    length, time, assumptions = _units(file, flow, units, notes)
    with _loaded(flow) as loaded:
        cells = read_model_cells(loaded, length)
        k = loaded.npf.k.array.ravel() * length / time
        stores = loaded.get_package("sto") and (
            loaded.sto.ss.array.any() or (cells.convertible.any() and np.any(loaded.sto.sy.array))
        )
        boundaries = _boundaries(loaded, cells.shape)
    has_sources = bool(transport and packages.adds_solute(transport))
    if transport and not has_sources:
        with _loaded(transport) as loaded:
            has_sources = bool(loaded.ic.strt.array.any())
    if has_sources:
        notes.append(
            f"its own solute stays in every run, and is taken to be in {units.concentration}"
        )
    in_balance = packages.steady_periods(flow) if stores else [True]
    steady = all(in_balance) and not packages.stresses_change(flow)
    timing = files.read((transport or flow).timing)
    if "ATS6" in files.options(timing) and (transport or not steady):
        raise StudyError("the model has adaptive time steps (ATS6), which Plumewise cannot handle")
    periods, flow_periods = (
        _periods(model.timing) * (time, 1, 1) for model in (transport or flow, flow)
    )
    return OwnModel(
        folder=folder.absolute(),
        digest=digest,
        flow_name=flow.name,
        transport_name=transport.name if transport else None,
        cells=cells,
        under_grid=np.empty(0, int),
        k=np.where(cells.active.ravel(), k, 1.0),
        length=length,
        time=time,
        span=(0.0, 0.0),
        start=_start(file, timing, units, needed=has_sources or not steady),
        periods=periods,
        flow_steps=flow_periods[:, 1],
        steady=steady,
        may_start_earlier=in_balance[0] and not (transport or packages.has_time_series(flow)),
        coupled=packages.is_coupled(flow, transport),
        has_sources=has_sources,
        obstacle=packages.obstacle_to_backward_runs(flow, transport),
        boundaries=boundaries,
        notes=(*notes, *assumptions),
        assumptions=assumptions,
    )


def _check_transport_keys(file: StudyFile, transport: files.ModelFiles | None) -> None:
    for key in sorted(TRANSPORT_KEYS & file.aquifer.model_fields_set) if transport else ():
        raise StudyError(
            "the model's own transport is used, and sets this: remove it", "aquifer", key
        )
    for key in ("porosity", "dispersivity") if not transport else ():
        if getattr(file.aquifer, key) is None:
            raise StudyError(
                "the model has flow only, so transport needs this: add it", "aquifer", key
            )


def _units(
    file: StudyFile, flow: files.ModelFiles, units: Units, notes: list[str]
) -> tuple[float, float, tuple[str, ...]]:
    """The model's units of length and time, in the study's, and what is assumed of them."""
    grids = [files.read(package.path) for package in flow.of_kind(*packages.GRIDS)]
    length = LENGTHS.get("".join(files.options("".join(grids)).get("LENGTH_UNITS", [])).upper())
    time = TIMES.get("".join(files.options(files.read(flow.timing)).get("TIME_UNITS", [])).upper())
    if length not in (None, "m") and "length" not in file.units.model_fields_set:
        raise StudyError(
            f"the model is in {length}: say what the study and its tables are in, as in "
            f"`units: {{length: {length}}}`"
        )
    assumptions = []
    for name, found, own in (("length", length, units.length), ("time", time, units.time)):
        assumptions += [f"it names no unit of {name}, so {own} is assumed"] * (found is None)
        notes += [f"{name} is converted from {found}"] * bool(found and factor(found, own) != 1)
    return (
        factor(length or units.length, units.length),
        factor(time or units.time, units.time),
        tuple(assumptions),
    )


def _periods(timing: Path) -> np.ndarray:
    rows = files.rows(files.read(timing), "PERIODDATA")
    try:
        return np.array(
            [[float(word.lower().replace("d", "e")) for word in row[:3]] for row in rows]
        ).reshape(-1, 3)
    except ValueError:
        raise ModelInputError(f"the periods in {timing} cannot be read") from None


def _start(file: StudyFile, timing: str, units: Units, needed: bool) -> float:
    if file.aquifer.start is not None or not (units.time_zero and needed):
        return file.aquifer.start or 0.0
    written = files.options(timing).get("START_DATE_TIME", [""])[0]
    if (moment := dates.parse_date(written)) is None or dates.YEAR_LAST.match(written):
        raise StudyError(
            "the model has no START_DATE_TIME such as 2020-01-25: give its first date here",
            "aquifer",
            "start",
        )
    return dates.days_since(file.units.time_zero or dates.SPREADSHEET_ZERO, moment) / units.days


@contextlib.contextmanager
def _loaded(model: files.ModelFiles) -> Iterator[Any]:
    """In flopy, from a copy, in which every path is plain."""
    import flopy  # It takes a second, which other studies are spared.

    with tempfile.TemporaryDirectory(prefix="plumewise-") as name:
        copy = files.Copy(Path(name))
        listed = [
            f"{p.kind} {copy.add(p.path, model.folder)} {p.name}" for p in model.of_kind(*LOADED)
        ]
        files.write(copy.folder / "model.nam", ("PACKAGES", listed))
        timing = f"TDIS6 {copy.add(model.timing, model.folder)}"
        files.write(
            copy.folder / "mfsim.nam",
            ("TIMING", [timing]),
            ("MODELS", [f"{model.kind} model.nam {model.name}"]),
            ("SOLUTIONGROUP 1", [f"IMS6 model.ims {model.name}"]),
        )
        files.write(copy.folder / "model.ims", ("OPTIONS", []))
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                yield flopy.mf6.MFSimulation.load(
                    sim_ws=name, verbosity_level=0, strict=False
                ).get_model()
        except StudyError:
            raise
        except Exception as error:  # flopy lets every kind through, for a file it cannot follow.
            said = " ".join(str(error).split())[:600]
            raise ModelInputError(f"{model.name} cannot be read ({said})") from None


def _boundaries(model: Any, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    found: dict[str, set] = {}
    for package in model.packagelist:
        if data := getattr(package, "stress_period_data", None):
            for records in filter(lambda each: each is not None, (data.get_data() or {}).values()):
                found.setdefault(package.package_type.upper(), set()).update(
                    c[1:] for c in records["cellid"]
                )
    return {
        kind: np.ravel_multi_index(tuple(np.transpose(sorted(cells))), shape[1:])
        for kind, cells in found.items()
        if cells
    }
