"""MODFLOW-2005 flow, written through flopy, with MT3DMS or MT3D-USGS transport (TVD advection)."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import flopy
import numpy as np
from flopy import modflow

from plumewise.engines.external import (
    External,
    by_cell,
    exchanges,
    in_modflows_order,
    listed,
    north_first,
    run_program,
    scratch_folder,
)
from plumewise.engines.mass_balance import Budget, Unbalanced
from plumewise.engines.model import Model, Solution
from plumewise.engines.mt3dms_input import flow_steps, write_transport
from plumewise.engines.schedule import Schedule, plan
from plumewise.engines.steps import interpolated
from plumewise.errors import EngineError
from plumewise.site.aquifer import Aquifer
from plumewise.site.modflow.syntax import number

SHORTENINGS = 2


class Mt3dms(External):
    def solve(self, model: Model, times: np.ndarray, places: np.ndarray | None = None) -> Solution:
        mapped = times if places is None else times[-1:]
        schedule = plan(model, mapped, times[-1], self.settings.time_step)
        # Under a moving water table, MT3DMS keeps mass only as its steps grow short.
        for _ in range(
            0 if model.aquifer.cells.confined or model.aquifer.flow.steady else SHORTENINGS
        ):
            try:
                return self._solve(model, schedule, times, places)
            except Unbalanced:
                steps = schedule.periods.steps * np.where(schedule.steady, 1, 4)
                schedule = replace(schedule, periods=replace(schedule.periods, steps=steps))
        return self._solve(model, schedule, times, places)

    def _solve(
        self, model: Model, schedule: Schedule, times: np.ndarray, places: np.ndarray | None
    ) -> Solution:
        aquifer, settings = model.aquifer, self.settings
        with scratch_folder(self.keep_failures_in) as folder:
            write_input(model, schedule, folder, followed=places is not None)
            flow = [str(settings.flow_program), "flow.nam"]
            run_program(flow, folder, settings.timeout, "normal termination")
            with flopy.utils.HeadFile(folder / "flow.hds") as file:
                heads = by_cell(aquifer, file.get_alldata(), np.nan)
            if not (aquifer.cells.confined or aquifer.flow.steady):
                _fill_pores(aquifer, schedule, folder / "flow.ftl")
            transport = [str(settings.transport_program), "plume.nam"]
            run_program(transport, folder, settings.timeout, "program completed")
            moments, last, saved = _concentrations(aquifer, schedule, folder / "MT3D001.UCN")
            wanted = schedule.saved(times) if places is None else [-1]
            maps = schedule.scale * by_cell(aquifer, saved[last[wanted]], 0)
            _check_mass(model, schedule, heads[-1], maps[-1], folder / "MT3D001.MAS")
            if places is None:
                return Solution(heads[-1], schedule.maps_at(maps, times))
            around, weights = model.mesh.spread(places)
            seen = schedule.scale * (saved[:, in_modflows_order(aquifer, around)] * weights).sum(2)
        known = np.r_[schedule.periods.edges[0], moments]
        return Solution(heads[-1], interpolated(times, known, np.vstack([0 * seen[0], seen])))


def write_input(model: Model, schedule: Schedule, folder: Path, followed: bool = False) -> None:
    """Write both models. One that is `followed` saves maps within its periods too."""
    _flow_model(model, schedule, folder).write_input()
    write_transport(model.aquifer, schedule, folder, followed)


def _flow_model(model: Model, schedule: Schedule, folder: Path) -> modflow.Modflow:
    aquifer, grid = model.aquifer, model.aquifer.grid
    flow = modflow.Modflow("flow", exe_name=None, model_ws=folder)
    steps = flow_steps(schedule)
    modflow.ModflowDis(
        flow,
        nrow=grid.ny,
        ncol=grid.nx,
        delr=grid.dx,
        delc=grid.dy,
        top=aquifer.cells.highest,
        botm=aquifer.cells.lowest,
        nper=len(steps),
        perlen=schedule.periods.lengths,
        nstp=steps,
        steady=schedule.steady,
    )
    held_heads = aquifer.hydraulics.periods[0].levels()
    inside = north_first(aquifer, aquifer.active.astype(int))
    modflow.ModflowBas(flow, ibound=inside, strt=held_heads.max())
    modflow.ModflowLpf(
        flow,
        hk=north_first(aquifer, model.k),
        laytyp=int(not aquifer.cells.confined),
        ss=aquifer.hydraulics.specific_storage,
        sy=aquifer.hydraulics.specific_yield,
    )
    heads, recharge, pumping, rivers, general = (dict[int, Any]() for _ in range(5))
    for period, stresses in enumerate(schedule.stresses):
        added, pumped = model.water(stresses)
        held = listed(aquifer, aquifer.hydraulics.fixed, stresses.fixed_head)
        heads[period] = [(*cell, cell[-1]) for cell in held]
        recharge[period] = north_first(aquifer, added)[0] / (grid.dx * grid.dy)
        pumping[period] = listed(aquifer, pumped > 0, -pumped) or 0
        rivers[period] = exchanges(aquifer, stresses, rivers=True)
        general[period] = exchanges(aquifer, stresses, rivers=False)
    modflow.ModflowRch(flow, rech=recharge)
    for name, records in {"Chd": heads, "Wel": pumping, "Riv": rivers, "Ghb": general}.items():
        if any(records.values()):
            getattr(modflow, f"Modflow{name}")(flow, stress_period_data=records)
    closure = 1e-6 * (np.ptp(held_heads) or 1.0)
    modflow.ModflowPcg(flow, mxiter=200, iter1=500, hclose=closure, rclose=1e10)
    saved = {(period, last - 1): ["save head"] for period, last in enumerate(steps)}
    modflow.ModflowOc(flow, stress_period_data=saved)
    modflow.ModflowLmt(flow, output_file_name="flow.ftl")
    return flow


def _fill_pores(aquifer: Aquifer, schedule: Schedule, path: Path) -> None:
    """Replace the flow from storage by the change in what the pores hold.

    MT3DMS would otherwise make solute where the water table rises, and lose it where it falls.
    """
    content, grid = np.memmap(path, "u1"), aquifer.grid
    thicknesses, storages = (
        [
            np.frombuffer(content, "f4", grid.size, label.end())
            for label in re.finditer(name.ljust(16), content.data)
        ]
        for name in (b"THKSAT", b"STO")
    )
    steps = flow_steps(schedule)
    lengths = np.repeat(schedule.periods.lengths / steps, steps)
    capacity = aquifer.porosity * aquifer.retardation * grid.dx * grid.dy
    for old, new, storage, length in zip(thicknesses, thicknesses[1:], storages[1:], lengths[1:]):
        storage[:] = capacity * (old.astype(float) - new) / length
    content.flush()


def _concentrations(
    aquifer: Aquifer, schedule: Schedule, path: Path
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the time of each saved map, which maps end the periods, and the maps as saved."""
    header = [("steps", "i4", 2), ("period", "i4"), ("time", "f4"), ("labels", "V28")]
    records = np.memmap(path, [*header, ("values", "f4", (aquifer.grid.size,))], "r")
    period, elapsed = records["period"] - 1, records["time"].astype(float)
    if not np.array_equal(np.unique(period), np.arange(len(schedule.steady))):
        raise EngineError("MT3DMS did not save the end of every stress period.")
    last = np.flatnonzero(np.r_[np.diff(period), 1])
    # Its clock has seven digits, so each period is timed from its own end.
    moments = schedule.periods.edges[period + 1] - (elapsed[last][period] - elapsed)
    return moments, last, np.asarray(records["values"])


def _check_mass(
    model: Model, schedule: Schedule, head: np.ndarray, last_map: np.ndarray, path: Path
) -> None:
    aquifer, grid = model.aquifer, model.aquifer.grid
    released = schedule.released(model, np.array([len(schedule.steady) - 1]))
    totals = [[number(word)] for word in path.read_text().splitlines()[-1].split()[3:7]]
    sources, sinks, from_storage, stored = schedule.scale * np.array(totals)
    # MT3DMS gives one sum for loads and held cells, and counts no mass in a held cell.
    loaded = released if aquifer.holds_a_source else sources
    gained = sources - loaded + from_storage * aquifer.cells.confined
    budget = Budget(loaded, gained, -sinks, stored, corrected=0 * stored)
    budget.check(released)
    if not aquifer.holds_a_source:
        top = (
            aquifer.cells.highest
            if aquifer.cells.confined
            else np.fmin(head, aquifer.cells.highest)
        )
        volumes = grid.dx * grid.dy * (top - aquifer.cells.lowest)
        masses = last_map * volumes * aquifer.porosity * aquifer.retardation
        budget.check_plume(released, masses[None])
