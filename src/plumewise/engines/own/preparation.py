"""Copying a user's model, and solving its flow once.

The prepared folder holds `flow` with its results, the `forward` and `backward` transport inputs,
and `state.npz`. A model whose flow and transport are one run has both in `flow`.
"""

import shutil
import time
from pathlib import Path

import numpy as np

from plumewise.engines.external import scratch_folder
from plumewise.engines.modflow import inputs
from plumewise.engines.modflow.results import SavedFlow
from plumewise.engines.modflow.transport import run_mf6
from plumewise.engines.own.copying import copy_flow, copy_into, copy_transport
from plumewise.engines.own.survey import survey
from plumewise.engines.settings import EngineSettings
from plumewise.errors import EngineError
from plumewise.site.aquifer import Aquifer
from plumewise.site.modflow import files, packages
from plumewise.site.modflow.arrays import grid_data
from plumewise.site.modflow.model import OwnModel


def prepare(aquifer: Aquifer, settings: EngineSettings, folder: Path, failures: Path) -> None:
    model = aquifer.own
    flow, transport = packages.choose_models(files.read_folder(model.folder), model.transport_name)
    unit = flow.timing.option("TIME_UNITS")
    with scratch_folder(failures) as scratch:
        copy = copy_into(scratch / "flow")
        solved = {"GWF6": (flow.name, copy_flow(flow, copy, "LAST" if model.coupled else "ALL"))}
        if model.coupled:
            solved["GWT6"] = copy_transport(model, transport, flow, copy)
            _add_no_source(copy.folder, model)
        inputs.write_simulation(copy.folder, solved)
        inputs.write_timing(copy.folder, model.flow_periods / (model.time, 1, 1), unit)
        began = time.monotonic()
        run_flow(copy.folder, settings.timeout)
        np.savez(
            scratch / "state.npz",
            seconds=time.monotonic() - began,
            time_unit=unit,
            first_saturation=_first_saturation(flow, model),
            **survey(SavedFlow(copy.folder, model.cells.shape), model)._asdict(),
        )
        for name in ["forward"] * (not model.coupled) + ["backward"] * (not model.obstacle):
            copy = copy_into(scratch / name)
            chosen = copy_transport(model, transport, flow, copy, clean=name == "backward")
            inputs.write_simulation(copy.folder, {"GWT6": chosen})
        shutil.copytree(scratch, folder, dirs_exist_ok=True)


def run_flow(folder: Path, timeout: float) -> None:
    try:
        run_mf6(folder, timeout)
    except EngineError as error:
        raise EngineError(f"the model's flow cannot be solved. {error}") from None


def _add_no_source(folder: Path, model: OwnModel) -> None:
    no_cells = np.empty(0, int)
    inputs.write_list(folder / "run.src", model.cells.shape, no_cells, np.empty((1, 0)))
    inputs.write_output(folder, model.cells.shape, no_cells, np.array([False]))
    inputs.write_solver(folder)


def _first_saturation(flow: files.ModelFiles, model: OwnModel) -> np.ndarray:
    """Work out the saturation of the starting heads. It is NaN in cells with no water table."""
    cells = model.cells
    head = grid_data(flow.only("IC6"), cells.shape)["STRT"].reshape(cells.top.shape) * model.length
    thickness = np.where(cells.active & cells.convertible, cells.top - cells.bottom, np.nan)
    return ((head - cells.bottom) / thickness).clip(0, 1).ravel()
