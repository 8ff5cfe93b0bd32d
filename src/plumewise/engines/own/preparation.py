"""Copying a user's model, and solving its flow once.

The prepared folder holds `flow` with its results, `forward` and `backward` transport inputs, the
`reversed` flow that backward runs read, and `state.npz`.
"""

import shutil
import time
from pathlib import Path

import flopy
import numpy as np

from plumewise.engines.external import run_program, scratch_folder
from plumewise.engines.mf6_install import find_mf6
from plumewise.engines.own import inputs
from plumewise.engines.own.conductivity import keep_arrays
from plumewise.engines.own.copying import copy_flow, copy_into, copy_transport
from plumewise.engines.schedule import TRAVEL_PER_STEP
from plumewise.errors import EngineError
from plumewise.study.aquifer import Aquifer
from plumewise.study.modflow import files, packages
from plumewise.study.modflow.model import OwnModel
from plumewise.study.schema.settings import EngineSection

LEAST_OWN_STEPS = 20  # With fewer, a model's own steps say nothing of when a plume arrives.
LEAST_STEPS, MOST_STEPS = 100, 2000


def prepare(
    aquifer: Aquifer,
    settings: EngineSection,
    folder: Path,
    failures: Path,
    backward: bool = False,
    perturbed: bool = False,
) -> None:
    model = aquifer.own
    models = [m for each in files.simulation_folders(model.folder) for m in files.read_models(each)]
    flow, transport = packages.choose_models(models, model.transport_name)
    unit = [
        f"TIME_UNITS {word}"
        for word in files.options(files.read(flow.timing)).get("TIME_UNITS", [])
    ]
    with scratch_folder(failures) as scratch:
        solver = copy_flow(
            flow, copy := copy_into(scratch / "flow"), saved="LAST" if model.coupled else "ALL"
        )
        solved = {"GWF6": (flow.name, solver)}
        if model.coupled:
            solved["GWT6"] = copy_transport(transport, flow, copy, linked=False)
            _add_no_source(copy.folder, model)
        inputs.write_simulation(copy.folder, solved)
        periods = model.periods
        flow_periods = _flow_periods(aquifer, periods)
        state = _solve(aquifer, copy.folder, flow_periods, unit, settings)
        accepted = model.transport_name and (model.has_sources or not model.steady)
        if not accepted or settings.time_step or periods[:, 1].sum() < LEAST_OWN_STEPS:
            periods = _with_enough_steps(aquifer, state["speed"], settings)
            if (_flow_periods(aquifer, periods) != flow_periods).any():
                state = _solve(
                    aquifer, copy.folder, _flow_periods(aquifer, periods), unit, settings
                )
        for name in ("forward", "backward")[: 1 + backward] if not model.coupled else ():
            copy = copy_into(scratch / name)
            chosen = copy_transport(transport, flow, copy, linked=True, clean=name == "backward")
            inputs.write_simulation(copy.folder, {"GWT6": chosen})
        if perturbed:
            keep_arrays(scratch / "flow", flow.name)
        if backward:
            _reverse(scratch / "flow", scratch / "reversed")
        np.savez(scratch / "state.npz", periods=periods, unit=np.array(unit, str), **state)
        shutil.copytree(scratch, folder, dirs_exist_ok=True)


def run_flow(folder: Path, timeout: float) -> None:
    try:
        run_program([find_mf6()], folder, timeout, "normal termination")
    except EngineError as error:
        raise EngineError(f"the model's flow cannot be solved. {error}") from None


def saved_heads(aquifer: Aquifer, folder: Path) -> dict[str, np.ndarray]:
    """The last, the mean and the lowest, in the study's unit. A dry cell's is its bottom."""
    model = aquifer.own
    total, lowest, count = np.zeros(model.cells.size), np.full(model.cells.size, np.inf), 0
    with flopy.utils.HeadFile(folder / "flow.hds") as file:
        for saved in file.times:
            if (
                count == 0
                and saved < file.times[-1]
                and model.start + saved * model.time <= model.span[0]
            ):
                continue  # It is over before any release.
            head = file.get_data(totim=saved).ravel()
            head = np.where(np.abs(head) < 1e20, head * model.length, model.cells.bottom.ravel())
            total, lowest, count = total + head, np.minimum(lowest, head), count + 1
    return {"head": head, "usual_head": total / count, "lowest_head": lowest}


def _add_no_source(folder: Path, model: OwnModel) -> None:
    cell = np.flatnonzero(model.cells.active)[:1]
    inputs.write_loads(folder, model.cells, cell, np.array([0, 1e30]), np.zeros((2, 1)))
    inputs.write_output(folder, model.cells, cell, model.periods, np.empty(0, int))


def _flow_periods(aquifer: Aquifer, periods: np.ndarray) -> np.ndarray:
    """Transport may split a period whose flow has one step, and must follow the steps of others."""
    model = aquifer.own
    if model.coupled:
        return periods
    if model.steady:
        return np.array([[periods[:, 0].sum(), 1, 1]])
    return np.where(
        model.flow_steps[: len(periods), None] == 1, periods * (1, 0, 0) + (0, 1, 1), periods
    )


def _solve(
    aquifer: Aquifer, folder: Path, periods: np.ndarray, unit: list[str], settings: EngineSection
) -> dict:
    model = aquifer.own
    inputs.write_timing(folder, periods, model.time, unit)
    began = time.monotonic()
    run_flow(folder, settings.timeout)
    with flopy.utils.CellBudgetFile(folder / "flow.cbc", precision="double") as file:
        flux = file.get_data(text="DATA-SPDIS", totim=file.times[-1])[0]
        faces = np.abs(file.get_data(text="FLOW-JA-FACE", totim=file.times[-1])[0])
    return saved_heads(aquifer, folder) | {
        "seconds": time.monotonic() - began,
        "speed": np.quantile(np.hypot(flux["qx"], flux["qy"]), 0.9) * model.length / model.time,
        "through_a_cell": np.quantile(faces, 0.75) or faces.max() or 1.0,
    }


def _with_enough_steps(aquifer: Aquifer, flux: float, settings: EngineSection) -> np.ndarray:
    model = aquifer.own
    periods, duration = model.periods.copy(), np.ptp(model.span)
    step = settings.time_step
    if step is None:
        reach = TRAVEL_PER_STEP * max(aquifer.longitudinal, np.median(model.cells.areas) ** 0.5)
        pace = (
            flux / (aquifer.porosity * aquifer.retardation * reach)
            + aquifer.decay / TRAVEL_PER_STEP
        )
        step = duration / np.clip(
            pace * duration * (not model.transport_name), LEAST_STEPS, MOST_STEPS
        )
    if model.steady:
        periods[:, 1] = np.minimum(periods[:, 1], MOST_STEPS)
    # Periods that end before any release can start need no more steps than they have.
    parts = np.ceil(periods[:, 0] / periods[:, 1] / step - 1e-9).clip(1)
    parts[model.start + periods[:, 0].cumsum() <= model.span[0]] = 1
    growth = np.where(periods[:, 1] > 1, periods[:, 2] ** (1 / parts), 1)
    return np.c_[periods[:, 0], periods[:, 1] * parts, growth]


def _reverse(flow: Path, folder: Path) -> None:
    folder.mkdir()
    with flopy.utils.HeadFile(flow / "flow.hds") as heads:
        heads.reverse(folder / "flow.hds")
    with flopy.utils.CellBudgetFile(flow / "flow.cbc", precision="double") as budget:
        budget.reverse(folder / "flow.cbc")
