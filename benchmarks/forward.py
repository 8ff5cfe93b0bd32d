"""One heterogeneous P03 run, flow included. Error is against 2 m cells, beyond 30 m, at 300 d."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import Row, median_seconds
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.study.load import load_study
from plumewise.study.schema.settings import EngineSection

CASE = Path(__file__).parents[1] / "tests/cases/plume-moderate"


def measure(engine: EngineSection, repeats: int) -> tuple[float, float]:
    study = load_study(CASE / "study.yaml")
    releases, times = study.reference_releases(), study.forecast_times

    def run() -> np.ndarray:
        simulator = Simulator(study.aquifer, make_engine(engine, Path("results/failed-runs")))
        return simulator.maps(study.k, releases, times).concentration[-1]

    fine = np.loadtxt(CASE / "fine_300.csv", delimiter=",")[::-1].ravel()
    far = np.hypot(*(study.aquifer.grid.centres() - releases[0, :2]).T) > 30
    error = np.linalg.norm((run() - fine)[far]) / np.linalg.norm(fine[far])
    return median_seconds(run, repeats), error


def rows() -> Iterator[Row]:
    seconds, error = measure(EngineSection(), 500)
    peer_seconds, peer_error = measure(EngineSection(name="mf6", time_step=5), 7)
    peer = "MODFLOW 6 through flopy (UTVD, XT3D, 5 d steps)"
    yield Row("forward-mf6", 500, seconds, peer, peer_seconds, error, peer_error)

    peer = "MODFLOW-2005 + MT3DMS through flopy (TVD, default steps)"
    flow, transport = shutil.which("mf2005"), shutil.which("mt3dms")
    if not (flow and transport):
        yield Row("forward-mt3dms", 40, seconds, peer, None, error)
        return
    programs = {"flow_program": flow, "transport_program": transport}
    peer_seconds, peer_error = measure(EngineSection(name="mt3dms", time_step=1e9, **programs), 15)
    yield Row("forward-mt3dms", 40, seconds, peer, peer_seconds, error, peer_error)
