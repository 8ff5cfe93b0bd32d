"""MODFLOW 6 flow and transport (UTVD advection, XT3D dispersion), through flopy."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import flopy
import numpy as np
from flopy import mf6

from plumewise.engines.external import (
    External,
    by_cell,
    exchanges,
    listed,
    north_first,
    run_program,
    scratch_folder,
)
from plumewise.engines.mf6_install import find_mf6
from plumewise.engines.model import Model, Solution, at_places
from plumewise.engines.schedule import Interval, plan
from plumewise.study.aquifer import Aquifer


class Modflow6(External):
    def solve(self, model: Model, times: np.ndarray, places: np.ndarray | None = None) -> Solution:
        aquifer, command = model.aquifer, [find_mf6()]
        schedule = plan(model, times, self.settings.time_step)
        intervals = schedule.intervals
        # Transport reuses a flow result that has one step, so steady flow is solved once.
        flow_intervals = [replace(intervals[0], steps=1)] if aquifer.steady else intervals
        with scratch_folder(self.keep_failures_in) as folder:
            _write_flow(model, flow_intervals, folder / "flow")
            run_program(command, folder / "flow", self.settings.timeout, "normal termination")
            with flopy.utils.HeadFile(folder / "flow/flow.hds") as file:
                head = by_cell(aquifer, file.get_data()[None], 1, np.nan)[0]
            _write_transport(aquifer, intervals, folder / "transport")
            run_program(command, folder / "transport", self.settings.timeout, "normal termination")
            with flopy.utils.HeadFile(folder / "transport/plume.ucn", text="concentration") as file:
                saved = by_cell(aquifer, file.get_alldata(), len(intervals), 0)
        return Solution(head, at_places(model.mesh, schedule.at_times(saved, times), places))


def _simulation(intervals: list[Interval], folder: Path) -> mf6.MFSimulation:
    simulation = mf6.MFSimulation(sim_ws=folder, verbosity_level=0)
    periods = [(interval.length, interval.steps, 1.0) for interval in intervals]
    mf6.ModflowTdis(simulation, nper=len(periods), perioddata=periods)
    return simulation


def _cells(aquifer: Aquifer) -> dict:
    grid = aquifer.grid
    shape = {"nrow": grid.ny, "ncol": grid.nx, "delr": grid.dx, "delc": grid.dy}
    idomain = north_first(aquifer, aquifer.active.astype(int))
    return shape | {"top": aquifer.top, "botm": aquifer.bottom, "idomain": idomain}


def _records(aquifer: Aquifer, wanted: np.ndarray, values: np.ndarray) -> list[tuple]:
    return [(row[:3], row[3]) for row in listed(aquifer, wanted, values)]


def _write_flow(model: Model, intervals: list[Interval], folder: Path) -> None:
    aquifer, unconfined = model.aquifer, int(not model.aquifer.confined)
    simulation = _simulation(intervals, folder)
    held_heads = aquifer.periods[0].levels()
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
    for period, interval in enumerate(intervals):
        if period and interval.stresses is intervals[period - 1].stresses:
            continue
        added, pumped = model.water(interval.stresses)
        heads[period] = _records(aquifer, aquifer.fixed, interval.stresses.fixed_head)
        recharge[period] = north_first(aquifer, added)[0] / (aquifer.grid.dx * aquifer.grid.dy)
        pumping[period] = _records(aquifer, pumped > 0, -pumped)
        for records, is_river in ((rivers, True), (general, False)):
            rows = exchanges(aquifer, interval.stresses, is_river)
            records[period] = [(row[:3], *row[3:]) for row in rows]
    mf6.ModflowGwfrcha(flow, recharge=recharge)
    for name, records in {"chd": heads, "wel": pumping, "riv": rivers, "ghb": general}.items():
        if any(records.values()):
            getattr(mf6, f"ModflowGwf{name}")(flow, stress_period_data=records)
    if not aquifer.steady:
        mf6.ModflowGwfsto(
            flow,
            iconvert=unconfined,
            ss=aquifer.specific_storage,
            sy=aquifer.specific_yield,
            steady_state={0: True},
            transient={n: True for n, interval in enumerate(intervals) if not interval.steady},
        )
    saved = [("HEAD", "ALL"), ("BUDGET", "ALL")]
    mf6.ModflowGwfoc(
        flow, head_filerecord="flow.hds", budget_filerecord="flow.cbc", saverecord=saved
    )
    simulation.write_simulation(silent=True)


def _write_transport(aquifer: Aquifer, intervals: list[Interval], folder: Path) -> None:
    simulation = _simulation(intervals, folder)
    mf6.ModflowIms(
        simulation,
        linear_acceleration="bicgstab",
        outer_maximum=200,
        inner_maximum=300,
        outer_dvclose=1e-6,
        inner_dvclose=1e-7,
    )
    plume = mf6.ModflowGwt(simulation, modelname="plume")
    mf6.ModflowGwtdis(plume, **_cells(aquifer))
    mf6.ModflowGwtic(plume, strt=0.0)
    mf6.ModflowGwtadv(plume, scheme="utvd")
    if aquifer.longitudinal or aquifer.transverse:
        mf6.ModflowGwtdsp(plume, alh=aquifer.longitudinal, ath1=aquifer.transverse)
    reactions: dict = {}
    if aquifer.retardation > 1:
        distribution = (aquifer.retardation - 1) * aquifer.porosity
        reactions |= {"sorption": "linear", "bulk_density": 1.0, "distcoef": distribution}
    if aquifer.decay:
        reactions |= {"first_order_decay": True, "decay": aquifer.decay}
        reactions |= {"decay_sorbed": aquifer.decay} if aquifer.retardation > 1 else {}
    mf6.ModflowGwtmst(plume, porosity=aquifer.porosity, **reactions)
    mf6.ModflowGwtssm(plume)
    loads = {n: _records(aquifer, step.load > 0, step.load) for n, step in enumerate(intervals)}
    if any(loads.values()):
        mf6.ModflowGwtsrc(plume, stress_period_data=loads)
    held = {n: _records(aquifer, step.held >= 0, step.held) for n, step in enumerate(intervals)}
    if any(held.values()):
        mf6.ModflowGwtcnc(plume, stress_period_data=held)
    flows = [("GWFHEAD", "../flow/flow.hds"), ("GWFBUDGET", "../flow/flow.cbc")]
    mf6.ModflowGwtfmi(plume, packagedata=flows, flow_imbalance_correction=True)
    saved = [("CONCENTRATION", "LAST")]
    mf6.ModflowGwtoc(plume, concentration_filerecord="plume.ucn", saverecord=saved)
    simulation.write_simulation(silent=True)
