"""The tables of docs/verification.md: python -m validation.engines [P03_FOLDER]"""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from plumewise.engines.builtin.balance import mass_error
from plumewise.engines.settings import EngineSettings
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.study.load import load_study
from plumewise.study.study import Study
from tests.analytic import wilson_miller
from tests.studies import CASES, ROOT, study
from tests.test_modflow_engines import SITES
from validation.pages import put

PAGE = "verification.md"


def apart(a: np.ndarray, b: np.ndarray) -> str:
    return f"{np.linalg.norm(a - b) / np.linalg.norm(b):.1%}"


def engines() -> dict[str, object]:
    settings = {"MODFLOW 6": EngineSettings(name="mf6")}
    for title, program in (("MT3DMS", "mt3dms"), ("MT3D-USGS", "mt3dusgs")):
        if shutil.which("mf2005") and shutil.which(program):
            settings[title] = study(
                {"engine": {"name": "mt3dms", "transport_program": program}}
            ).engine
    return {title: make_engine(each, Path(tempfile.mkdtemp())) for title, each in settings.items()}


def convergence() -> pd.DataFrame:
    places = np.array([(x, y) for x in np.arange(72.5, 130, 10) for y in (62.5, 72.5, 82.5)])
    site = {"rate": 1000, "velocity": 0.25, "dispersivity": (10, 2), "water": 3}
    exact = np.array([wilson_miller(x - 52.5, y - 62.5, 200, **site) for x, y in places])
    s, errors, factors = study(), [], np.array([1, 3, 5, 9])
    for factor in factors:
        simulator = Simulator(s.aquifer)
        model = simulator.model(s.k, s.reference_releases(), int(factor))
        found = simulator.engine.solve(model, np.array([200.0]), places).concentration[0]
        errors.append(np.linalg.norm(found - exact) / np.linalg.norm(exact))
    orders = -np.diff(np.log(errors)) / np.diff(np.log(factors))
    errors = [f"{error:.3%}" for error in errors]
    return pd.DataFrame({"Cell (m)": 5 / factors, "Error": errors, "Order": ["", *orders]})


def against_modflow() -> pd.DataFrame:
    sites: dict[str, Study] = {
        "confined, heterogeneous": load_study(CASES / "plume-moderate/study.yaml")
    }
    sites["unconfined, zoned, irregular"] = load_study(ROOT / "config/source-zoned.yaml")
    sites |= {name: study(changes) for name, changes in SITES.items()}
    rows = []
    for name, s in sites.items():
        run = (s.k, s.reference_releases(), s.key_times[-1:])
        for refine in (1, 3) if s.aquifer.grid.size < 2000 else (1,):
            aquifer = replace(s.aquifer, refine=refine)
            ours, row = Simulator(aquifer).maps(*run), {"Site": name, "`refine`": refine}
            closure = mass_error(Simulator(aquifer).model(*run[:2]), s.key_times[-1])
            for title, engine in engines().items():
                theirs = Simulator(aquifer, engine).maps(*run)
                row[title] = apart(ours.concentration, theirs.concentration)
                row.setdefault("Heads (m)", f"{np.nanmax(np.abs(ours.head - theirs.head)):.0e}")
            row["Heads (m)"] = row.pop("Heads (m)")
            rows.append(row | {"Mass error": f"{abs(closure):.0e}"})
    return pd.DataFrame(rows)


def against_p03(folder: Path) -> pd.DataFrame:
    # The published file has Fortran's record markers, which flopy does not read.
    record = np.dtype(
        [("", "4i4"), ("time", "f4"), ("", "9i4"), ("values", "(31,46)f4"), ("", "i4")]
    )
    saved = np.fromfile(folder / "MT3D001.UCN", record)
    times, published = saved["time"].astype(float), saved["values"][:, ::-1].reshape(len(saved), -1)
    s = load_study(CASES / "plume-moderate/study.yaml")
    # P03 has a uniform seepage velocity of 1/3 m/d.
    k = np.full(
        s.aquifer.grid.size, 0.1 * 450 / np.nanmax(s.aquifer.hydraulics.periods[0].fixed_head)
    )
    offsets = s.aquifer.grid.centres() - 155
    far, shown = np.hypot(*offsets.T) > 30, [3, 7, len(times) - 1]
    site = {"rate": 1000, "velocity": 1 / 3, "dispersivity": (10, 3), "water": 3}
    exact = [[wilson_miller(x, y, times[i], **site) for x, y in offsets[far]] for i in shown]
    runs = {"Published": published[shown]}
    for title, engine in {"Built-in": Simulator(s.aquifer).engine, **engines()}.items():
        runs[title] = (
            Simulator(s.aquifer, engine).maps(k, s.reference_releases(), times[shown]).concentration
        )
    return pd.DataFrame(
        {"Run": title}
        | {
            f"From published, {times[i]:g} d": apart(maps[n, far], published[i, far])
            for n, i in enumerate(shown)
        }
        | {f"From Wilson-Miller, {times[-1]:g} d": apart(maps[-1, far], np.array(exact[-1]))}
        for title, maps in runs.items()
    )


if __name__ == "__main__":
    put(PAGE, "convergence", convergence())
    put(PAGE, "modflow", against_modflow())
    if len(sys.argv) > 1:
        put(PAGE, "p03", against_p03(Path(sys.argv[1])))
