"""MODFLOW 6 flow, written through flopy, and transport with UTVD advection and XT3D dispersion."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from flopy import mf6

from plumewise.engines.external import (
    External,
    by_cell,
    exchanges,
    in_modflows_order,
    listed,
    north_first,
    scratch_folder,
)
from plumewise.engines.model import Model, Solution
from plumewise.engines.modflow import inputs
from plumewise.engines.modflow.linking import Link
from plumewise.engines.modflow.results import SavedFlow
from plumewise.engines.modflow.transport import TransportRun, run_mf6
from plumewise.engines.schedule import Schedule, plan
from plumewise.engines.steps import interpolated
from plumewise.site.aquifer import Aquifer
from plumewise.site.modflow.syntax import InputFile


class Modflow6(External):
    def solve(self, model: Model, times: np.ndarray, places: np.ndarray | None = None) -> Solution:
        aquifer, timeout = model.aquifer, self.settings.timeout
        mapped = times if places is None else times[-1:]
        schedule = plan(model, mapped, times[-1], self.settings.time_step)
        around, weights = model.mesh.spread(np.empty((0, 2)) if places is None else places)
        watched = np.unique(around[weights > 0])
        with scratch_folder(self.keep_failures_in) as folder:
            _write_flow(model, schedule, folder / "flow")
            run_mf6(folder / "flow", timeout)
            link = _link(aquifer, schedule, folder / "flow")
            head = by_cell(aquifer, link.flow.heads["values"][-1], np.nan)[0]
            schedule = schedule.on(link.fitted(schedule.periods))
            run = TransportRun(
                shape=link.flow.shape,
                periods=schedule.periods,
                loaded=in_modflows_order(aquifer, schedule.cells),
                rates=schedule.rates,
                watched=in_modflows_order(aquifer, watched),
                saved=schedule.saved(mapped),
                scale=schedule.scale,
            )
            _write_transport(aquifer, run, link, schedule.held, folder / "transport")
            plume = run.solve(folder / "transport", timeout)
            released = schedule.released(model, run.saved)
            plume.budget.check(released)
            if not aquifer.holds_a_source:  # No budget counts the mass in a held cell.
                run.check_plume(plume, link, released)
        if places is None:
            return Solution(head, schedule.maps_at(by_cell(aquifer, plume.maps, 0), times))
        seen = np.vstack([0 * plume.seen[0], plume.seen])
        seen = (seen[:, np.searchsorted(watched, around * (weights > 0))] * weights).sum(axis=-1)
        return Solution(head, interpolated(times, schedule.periods.step_edges, seen))


def _link(aquifer: Aquifer, schedule: Schedule, folder: Path) -> Link:
    grid = aquifer.grid
    volume = grid.dx * grid.dy * aquifer.cells.thickness
    return Link(
        flow=SavedFlow(folder, (1, *grid.shape)),
        start=schedule.periods.edges[0],
        time=1.0,
        volumes=north_first(aquifer, volume * aquifer.active).ravel(),
        porosity=aquifer.porosity * aquifer.retardation,
        sorbed=0.0,
    )


def _cells(aquifer: Aquifer) -> dict:
    grid = aquifer.grid
    shape = {"nrow": grid.ny, "ncol": grid.nx, "delr": grid.dx, "delc": grid.dy}
    idomain = north_first(aquifer, aquifer.active.astype(int))
    return shape | {"top": aquifer.cells.highest, "botm": aquifer.cells.lowest, "idomain": idomain}


def _records(aquifer: Aquifer, wanted: np.ndarray, values: np.ndarray) -> list[tuple]:
    return [(row[:3], row[3]) for row in listed(aquifer, wanted, values)]


def _write_flow(model: Model, schedule: Schedule, folder: Path) -> None:
    aquifer, unconfined = model.aquifer, int(not model.aquifer.cells.confined)
    steps = np.where(schedule.steady, 1, schedule.periods.steps)
    timing = [(length, count, 1.0) for length, count in zip(schedule.periods.lengths, steps)]
    timing = timing[:1] if aquifer.flow.steady else timing
    simulation = mf6.MFSimulation(sim_ws=folder, verbosity_level=0)
    simulation.simulation_data.float_precision = 15  # Its steps must end when the transport's do.
    simulation.simulation_data.float_characters = 23
    simulation.simulation_data.set_sci_note_upper_thres(0)
    mf6.ModflowTdis(simulation, nper=len(timing), perioddata=timing)
    held_heads = aquifer.hydraulics.periods[0].levels()
    closure = 1e-8 * (np.ptp(held_heads) or 1.0)
    mf6.ModflowIms(
        simulation,
        complexity="moderate" if unconfined else "simple",
        outer_maximum=200,
        inner_maximum=1000,
        outer_dvclose=10 * closure,
        inner_dvclose=closure,
    )
    flow = mf6.ModflowGwf(simulation, modelname="flow", save_flows=True)
    mf6.ModflowGwfdis(flow, **_cells(aquifer))
    mf6.ModflowGwfic(flow, strt=held_heads.max())
    k = north_first(aquifer, model.k)
    mf6.ModflowGwfnpf(
        flow, k=k, icelltype=unconfined, save_specific_discharge=True, save_saturation=True
    )
    heads, recharge, pumping, rivers, general = (dict[int, Any]() for _ in range(5))
    for period, stresses in enumerate(schedule.stresses):
        if period and stresses is schedule.stresses[period - 1]:
            continue
        added, pumped = model.water(stresses)
        heads[period] = _records(aquifer, aquifer.hydraulics.fixed, stresses.fixed_head)
        recharge[period] = north_first(aquifer, added)[0] / (aquifer.grid.dx * aquifer.grid.dy)
        pumping[period] = _records(aquifer, pumped > 0, -pumped)
        for records, is_river in ((rivers, True), (general, False)):
            rows = exchanges(aquifer, stresses, is_river)
            records[period] = [(row[:3], *row[3:]) for row in rows]
    mf6.ModflowGwfrcha(flow, recharge=recharge)
    for name, records in {"chd": heads, "wel": pumping, "riv": rivers, "ghb": general}.items():
        if any(records.values()):
            getattr(mf6, f"ModflowGwf{name}")(flow, stress_period_data=records)
    if not aquifer.flow.steady:
        mf6.ModflowGwfsto(
            flow,
            iconvert=unconfined,
            ss=aquifer.hydraulics.specific_storage,
            sy=aquifer.hydraulics.specific_yield,
            steady_state={0: True},
            transient={int(n): True for n in np.flatnonzero(~schedule.steady)[:1]},
        )
    saved = [("HEAD", "ALL"), ("BUDGET", "ALL")]
    mf6.ModflowGwfoc(
        flow, head_filerecord="flow.hds", budget_filerecord="flow.cbc", saverecord=saved
    )
    simulation.write_simulation(silent=True)


def _write_transport(
    aquifer: Aquifer, run: TransportRun, link: Link, held: np.ndarray, folder: Path
) -> None:
    folder.mkdir()
    grid = InputFile(shutil.copyfile(link.flow.folder / "flow.dis", folder / "run.dis"), folder)
    inputs.flatten(grid, run.shape)
    packages = ["DIS6 run.dis", *inputs.BUILT, *inputs.CLEAN, "CNC6 run.cnc"]
    inputs.write_transport_model(folder, packages + inputs.FOLLOWING + inputs.LINKED, [])
    inputs.write_simulation(folder, {"GWT6": ("plume", "run.ims")})
    inputs.write_solver(folder)
    inputs.write_advection(folder, "UTVD")
    inputs.write_properties(folder, aquifer, layers=1, length=1.0, time=1.0)
    inputs.write_list(folder / "run.cnc", run.shape, run.loaded, held / run.scale)
    link.write(folder, run.periods)
