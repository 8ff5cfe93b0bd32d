"""One heterogeneous P03 run, flow included. Error is against finer cells, beyond 30 m, at 300 d."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.sites import forecast_site, true_field
from benchmarks.timing import Row, median_seconds, timed
from plumewise.engines.settings import EngineSettings
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.study.study import Study

MF6 = "MODFLOW 6 through flopy (UTVD, XT3D, 5 d steps)"
MT3DMS = "MODFLOW-2005 + MT3DMS through flopy (TVD, default steps)"
LARGE = {"aquifer.grid": {"nx": 460, "ny": 310, "dx": 1, "dy": 1}}


def peers() -> dict[str, EngineSettings | None]:
    programs = {"flow_program": shutil.which("mf2005"), "transport_program": shutil.which("mt3dms")}
    mt3dms = EngineSettings(name="mt3dms", time_step=1e9, **programs)
    return {
        MF6: EngineSettings(name="mf6", time_step=5),
        MT3DMS: mt3dms if all(programs.values()) else None,
    }


def plume(study: Study, k: np.ndarray, engine: EngineSettings, refine: int = 1) -> np.ndarray:
    simulator = Simulator(
        replace(study.aquifer, refine=refine), make_engine(engine, Path("results/failed-runs"))
    )
    return simulator.maps(k, study.space.releases(np.empty(0)), study.forecast_times).concentration[
        -1
    ]


def measure(
    study: Study, k: np.ndarray, fine: np.ndarray, engine: EngineSettings | None, repeats: int
) -> tuple:
    if engine is None:
        return None, None
    seconds, found = timed(lambda: plume(study, k, engine))
    far = np.hypot(*(study.aquifer.grid.centres() - study.reference_releases()[0, :2]).T) > 30
    error = np.linalg.norm((found - fine)[far]) / np.linalg.norm(fine[far])
    return median_seconds(lambda: plume(study, k, engine), repeats) if repeats else seconds, error


def rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    k = np.exp(true_field(study := forecast_site(folder, rng), rng))
    fine = plume(study, k, EngineSettings(), 7)
    for name, target, (peer, engine) in zip(
        ("forward-mf6", "forward-mt3dms"), (500, 40), peers().items()
    ):
        (seconds, error), theirs = (
            measure(study, k, fine, *each) for each in ((EngineSettings(), 500), (engine, 9))
        )
        yield Row(name, target, seconds, peer, theirs[0], error, theirs[1])

    k = np.exp(true_field(study := forecast_site(folder, rng, 20, LARGE), rng))
    fine = plume(study, k, EngineSettings(), 2)
    seconds, error = measure(study, k, fine, EngineSettings(), 0)
    theirs = {
        peer: measure(study, k, fine, engine, 0) for peer, engine in peers().items() if engine
    }
    peer = min(theirs, key=lambda name: theirs[name][0])
    yield Row("forward-large", 10, seconds, peer, theirs[peer][0], error, theirs[peer][1])
