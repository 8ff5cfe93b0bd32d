"""Plant a source in MODFLOW 6 models and recover it: python -m validation.own_models PART [FOLDER]

`examples FOLDER` takes the models that the MODFLOW 6 examples' scripts wrote into FOLDER.
`surrogate` sets backward runs against a surrogate on forward runs.
"""

import sys
import tempfile
from pathlib import Path

import flopy
import numpy as np
import pandas as pd
import yaml

from tests.own_models import centre, planted_plume, sampled
from tests.studies import CASES, changed, plumewise, write
from tests.test_own_model import planted
from validation.pages import put

NOISE, WELLS = 0.05, 5
# The source's layer and place (as shares of the grid), its rate, the search's reach, and the units.
EXAMPLES = {
    "mt3dms-p09": (0, (0.75, 0.86), 0.3, 200, {"length": "m", "time": "s"}),
    "mt3dms-p10": (2, (0.47, 0.53), 2e5, 120, {"length": "ft", "time": "d"}),
    "synthetic-valley": (2, (0.3, 0.6), 2000, 150, {"length": "m", "time": "d"}),
    "henry-a": (12, (0.2, 0.5), 20, 0.1, {"length": "cm", "time": "s"}),
}


def recovered(folder: Path) -> tuple[pd.DataFrame, dict]:
    said = plumewise(folder, "run", "study.yaml", "--cores", "1")
    checked = plumewise(folder, "check", "study.yaml")
    runs = checked.split("\nRuns")[1].split(":")[0].strip()
    route = "Backward" if "backward," in " ".join(checked.split()) else "Surrogate"
    facts = {"Route": route, "Runs, at most": runs}
    summary = pd.read_csv(next(folder.glob("results/*/summary.csv")), index_col="parameter")
    return summary, facts | {"Warned": "yes" if "Do not rely" in said else "no"}


def example(name: str, model: Path, folder: Path) -> dict:
    (layer, shares, rate, reach, units), rng = EXAMPLES[name], np.random.default_rng(1)
    simulation = flopy.mf6.MFSimulation.load(
        sim_ws=max(model.rglob("mfsim.nam")).parent, verbosity_level=0
    )
    grid, end = simulation.get_model().modelgrid, simulation.tdis.perioddata.array["perlen"].sum()
    plan = np.c_[np.ravel(grid.xcellcenters), np.ravel(grid.ycellcenters)]
    source = (
        layer,
        int(np.hypot(*(plan - plan.min(axis=0) - np.ptp(plan, axis=0) * shares).T).argmin()),
    )
    grid, ends, saved = planted_plume(model, folder / "with", source, (0.2 * end, 0.7 * end, rate))
    added = saved - planted_plume(model, folder / "without", source, (0.2 * end, 0.7 * end, 0.0))[2]
    x, y = centre(grid, source[1])
    peaks = added.max(axis=0) * (np.abs(plan - (x, y)).max(axis=1) > 1.2 * reach)
    wells = rng.choice(np.argwhere(peaks > 0.15 * peaks.max()), WELLS, replace=False)
    samples = sampled(grid, ends, saved, wells, end * np.linspace(0.25, 1, 5))
    floor = float(0.01 * peaks.max())
    samples.concentration += np.hypot(NOISE * samples.concentration, floor) * rng.normal(
        size=len(samples)
    )
    samples.to_csv(folder / "samples.csv", index=False)
    truth = {"x": x, "y": y, "start": 0.2 * end, "mass_rate": rate}
    priors = {axis: {"uniform": [truth[axis] - 0.7 * reach, truth[axis] + reach]} for axis in "xy"}
    priors |= {"y": y} if not np.ptp(plan[:, 1]) else {}
    priors |= {
        "start": {"uniform": [0, float(0.4 * end)]},
        "mass_rate": {"uniform": [rate / 4, 3 * rate]},
    }
    study = {
        "name": name,
        "units": units,
        "aquifer": {"modflow6": str(model), "runs": 70},
        "sources": [{"name": "tank", "layer": layer + 1, "end": float(0.7 * end), **priors}],
        "observations": {"table": "samples.csv", "error": {"relative": NOISE, "absolute": floor}},
    }
    write(folder, base=study)
    summary, facts = recovered(folder)
    true = summary.index.str.removeprefix("tank.").map(truth)
    prior_sd = [np.ptp(priors[name[5:]]["uniform"]) / 12**0.5 for name in summary.index]
    return {"Model": f"`{name}`", "Cells": f"{grid.nnodes:,}", **facts} | {
        "Worst miss, in sd": ((summary["mean"] - true) / summary.sd).abs().max(),
        "Median sd, of the prior's": f"{np.median(summary.sd / prior_sd):.0%}",
    }


def against_a_surrogate(name: str, folder: Path) -> dict:
    if name == "Three layers":
        study = yaml.safe_load((CASES / "own-model/study.yaml").read_text())
        files = {"aquifer.modflow6": "model", "observations.table": "samples.csv"}
        study = changed(
            study,
            {k: str(CASES / "own-model" / v) for k, v in files.items()},
            {"engine": {"time_step": 12}},
        )
    else:
        study = yaml.safe_load(planted(folder, **{name.lower(): True})[0].read_text())
    found = []
    for emulator in ({}, {"name": "kriging", "training": 80, "testing": 15, "refining": 150}):
        write(folder, {"emulator": emulator}, base=study)
        found.append(recovered(folder))
    (ours, facts), (theirs, _) = found
    return {"Model": name, "Runs": facts["Runs, at most"]} | {
        "Means apart, at most, in sd": ((ours["mean"] - theirs["mean"]) / theirs.sd).abs().max(),
        "Ratio of sd": " to ".join(f"{r:.2f}" for r in (ours.sd / theirs.sd).quantile([0, 1])),
    }


def main(part: str, models: str = "", *names: str) -> None:
    rows = []
    for name in names or (
        EXAMPLES if part == "examples" else ("Three layers", "DISV", "Transient")
    ):
        with tempfile.TemporaryDirectory() as folder:
            if part == "examples":
                rows.append(example(name, Path(models, f"ex-gwt-{name}").absolute(), Path(folder)))
            else:
                rows.append(against_a_surrogate(name, Path(folder)))
        print(rows[-1], flush=True)
    put("verification.md", part, pd.DataFrame(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
