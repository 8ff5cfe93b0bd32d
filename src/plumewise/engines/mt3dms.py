"""MODFLOW-2005 flow with MT3DMS or MT3D-USGS transport (TVD advection), through flopy."""

from pathlib import Path
from typing import Any

import flopy
import numpy as np
from flopy import modflow, mt3d

from plumewise.engines.external import (
    External,
    by_cell,
    exchanges,
    listed,
    north_first,
    run_program,
    scratch_folder,
)
from plumewise.engines.model import Model, Solution, at_places
from plumewise.engines.schedule import Interval, plan

TVD, MASS_LOADING, CONSTANT_CONCENTRATION = -1, 15, -1


class Mt3dms(External):
    def solve(self, model: Model, times: np.ndarray, places: np.ndarray | None = None) -> Solution:
        aquifer, settings = model.aquifer, self.settings
        schedule = plan(model, times, settings.time_step)
        with scratch_folder(self.keep_failures_in) as folder:
            write_input(model, schedule.intervals, folder)
            flow = [str(settings.flow_program), "flow.nam"]
            run_program(flow, folder, settings.timeout, "normal termination")
            with flopy.utils.HeadFile(folder / "flow.hds") as file:
                head = by_cell(aquifer, file.get_alldata(), len(schedule.intervals), np.nan)[-1]
            transport = [str(settings.transport_program), "plume.nam"]
            run_program(transport, folder, settings.timeout, "program completed")
            with flopy.utils.UcnFile(folder / "MT3D001.UCN") as file:
                saved = by_cell(aquifer, file.get_alldata(), len(schedule.intervals), 0)
        return Solution(head, at_places(model.mesh, schedule.at_times(saved, times), places))


def write_input(model: Model, intervals: list[Interval], folder: Path) -> None:
    flow = _flow_model(model, intervals, folder)
    flow.write_input()
    _transport_model(model, intervals, flow).write_input()


def _flow_model(model: Model, intervals: list[Interval], folder: Path) -> modflow.Modflow:
    aquifer, grid = model.aquifer, model.aquifer.grid
    flow = modflow.Modflow("flow", exe_name=None, model_ws=folder)
    steps = [1 if interval.steady else interval.steps for interval in intervals]
    modflow.ModflowDis(
        flow,
        nrow=grid.ny,
        ncol=grid.nx,
        delr=grid.dx,
        delc=grid.dy,
        top=aquifer.top,
        botm=aquifer.bottom,
        nper=len(intervals),
        perlen=[interval.length for interval in intervals],
        nstp=steps,
        steady=[interval.steady for interval in intervals],
    )
    held_heads = aquifer.periods[0].levels()
    inside = north_first(aquifer, aquifer.active.astype(int))
    modflow.ModflowBas(flow, ibound=inside, strt=held_heads.max())
    modflow.ModflowLpf(
        flow,
        hk=north_first(aquifer, model.k),
        laytyp=int(not aquifer.confined),
        ss=aquifer.specific_storage,
        sy=aquifer.specific_yield,
    )
    heads, recharge, pumping, rivers, general = (dict[int, Any]() for _ in range(5))
    for period, interval in enumerate(intervals):
        added, pumped = model.water(interval.stresses)
        held = listed(aquifer, aquifer.fixed, interval.stresses.fixed_head)
        heads[period] = [(*cell, cell[-1]) for cell in held]
        recharge[period] = north_first(aquifer, added)[0] / (grid.dx * grid.dy)
        pumping[period] = listed(aquifer, pumped > 0, -pumped) or 0
        rivers[period] = exchanges(aquifer, interval.stresses, rivers=True)
        general[period] = exchanges(aquifer, interval.stresses, rivers=False)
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


def _transport_model(model: Model, intervals: list[Interval], flow: modflow.Modflow) -> mt3d.Mt3dms:
    aquifer = model.aquifer
    plume = mt3d.Mt3dms(
        "plume", exe_name=None, modflowmodel=flow, ftlfilename="flow.ftl", model_ws=flow.model_ws
    )
    mt3d.Mt3dBtn(
        plume,
        prsity=aquifer.porosity,
        icbund=north_first(aquifer, aquifer.active.astype(int)),
        dt0=[interval.length / interval.steps for interval in intervals],
        mxstrn=10**7,
        thkmin=1e-6,
        chkmas=False,
    )
    mt3d.Mt3dAdv(plume, mixelm=TVD)
    if longitudinal := max(aquifer.longitudinal, 1e-6 * aquifer.transverse):
        mt3d.Mt3dDsp(plume, al=longitudinal, trpt=aquifer.transverse / longitudinal, dmcoef=0)
    if aquifer.retardation > 1 or aquifer.decay:
        distribution = (aquifer.retardation - 1) * aquifer.porosity
        decay = {"ireact": 1, "rc1": aquifer.decay, "rc2": aquifer.decay}
        mt3d.Mt3dRct(plume, isothm=1, rhob=1.0, sp1=distribution, igetsc=0, **decay)
    # Every period lists the same cells, so that a source that has ended is set to 0.
    loaded = np.any([interval.load > 0 for interval in intervals], axis=0)
    loaded[np.flatnonzero(aquifer.active)[0]] |= not loaded.any()
    loads = {
        period: [(*cell, MASS_LOADING) for cell in listed(aquifer, loaded, interval.load)]
        + [(*c, CONSTANT_CONCENTRATION) for c in listed(aquifer, interval.held >= 0, interval.held)]
        for period, interval in enumerate(intervals)
    }
    most = int(3 * aquifer.grid.size + loaded.sum() + len(aquifer.periods[0].exchanges))
    mt3d.Mt3dSsm(plume, crch=0.0, mxss=most, stress_period_data=loads)
    mt3d.Mt3dGcg(plume, iter1=500, cclose=1e-7)
    return plume
