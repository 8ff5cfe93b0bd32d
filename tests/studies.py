"""Small studies for tests, and running them as a user would."""

import copy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import xarray as xr
import yaml

from plumewise.batch import Batch
from plumewise.engines.simulator import Simulator
from plumewise.forecast.ensemble import run_batch
from plumewise.forecast.realizations import realizations
from plumewise.forecast.receptor_cells import receptor_cells
from plumewise.forecast.receptors import receptor_table
from plumewise.inference.inversion import Inversion
from plumewise.jobs.division import PROBES, watch
from plumewise.responses.reach import table_reach
from plumewise.responses.tabulating import build_table
from plumewise.site.misfit import misfit_parameters
from plumewise.site.space import SiteSpace
from plumewise.study.load import build_study
from plumewise.study.schema.study import StudyFile

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests/cases"
BIN = Path(sys.executable).parent

# Uniform flow to the east at 0.25 m/d.
PLAIN = {
    "name": "plain",
    "aquifer": {
        "grid": {"nx": 41, "ny": 25, "dx": 5, "dy": 5},
        "top": 0,
        "bottom": -10,
        "porosity": 0.3,
        "dispersivity": {"longitudinal": 10, "transverse": 2},
        "fixed_heads": [{"side": "west", "head": 1}, {"side": "east", "head": 0}],
        "conductivity": 15,
    },
    "sources": [{"name": "tank", "x": 52.5, "y": 62.5, "start": 0, "mass_rate": 1000}],
    "forecast": {"times": [100, 200]},
}
FIELD = {"mean": {"uniform": [1, 4]}, "variance": {"uniform": [0.1, 2]}, "length": 40}
SYNTHETIC = {
    "aquifer.grid.refine": 1,
    "sources.0.x": {"uniform": [30, 70]},
    "sources.0.mass_rate": {"uniform": [500, 2000]},
    "synthetic": {
        "truth": {"tank.x": 48, "tank.mass_rate": 1100},
        "wells": {"A": [90, 60], "B": [120, 70]},
        "times": [150, 300],
        "noise_levels": [0.1],
    },
    "sampler": {"steps": 8000, "kept": 6000},
}


def changed(base, *changes):
    """A copy with each dotted key set, or removed where the value is None."""
    content = copy.deepcopy(base)
    for dotted, value in (item for change in changes for item in change.items()):
        *parents, last = (int(part) if part.isdigit() else part for part in dotted.split("."))
        section = content
        for parent in parents:
            section = section[parent]
        if value is None:
            section.pop(last, None)
        else:
            section[last] = copy.deepcopy(value)
    return content


def study(*changes, folder=Path()):
    return build_study(StudyFile.model_validate(changed(PLAIN, *changes)), folder / "study.yaml")


def with_samples(s, sampling, results):
    """The study with these samples, and with the parameters of any error that they leave open."""
    errors = misfit_parameters(results, s.space, not s.field) if results.error_inferred else {}
    space = SiteSpace(s.space.parameters | errors)
    return replace(s, sampling=sampling, results=results, space=space)


def with_active(aquifer, active):
    return replace(aquifer, cells=replace(aquifer.cells, active=active[None]))


def table_of(s, k=None, refine=None):
    model = Simulator(s.aquifer).model(s.k if k is None else k, s.reference_releases(), refine)
    return build_table(model, table_reach(s.space), s.sampling)


def inversion_of(s, results=None):
    return Inversion(s.space, s.aquifer, s.sampling, results or s.results)


def table_problem(s, results=None, table=None):
    inversion = inversion_of(s, results)
    return inversion.problem(inversion.stand_in(table or table_of(s)))


def ensemble(s, first=0, end=None):
    """A batch of the study's forecast from its priors, and the cells of its receptors."""
    batch = Batch(1, "base", first, end or s.plan.realizations)
    runs = realizations(batch, Simulator(s.aquifer), s.k, s.space, None)
    cells = receptor_cells(runs[:PROBES], s.space, watch(s)) if s.receptors else None
    return run_batch(batch, runs, s.space, s.key_times, watch(s), cells, present=s.present), cells


def receptors_of(s, folder):
    """The rows of receptors.csv, by receptor and quantity."""
    runs, cells = ensemble(s)
    runs.to_netcdf(folder / "runs.nc")
    table = receptor_table([folder / "runs.nc"], s.receptors, s.sharing_sources, cells)
    return table.set_index(["receptor", "quantity"]).sort_index()


def write(folder, *changes, base=PLAIN, name="study.yaml"):
    (folder / name).write_text(yaml.safe_dump(changed(base, *changes), sort_keys=False))
    return folder / name


def plumewise(folder, *arguments, code=0, **options):
    command = [BIN / "plumewise", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def jobs_run(folder, *arguments, **options):
    """Run a study and name the jobs that ran, by their logs."""
    before = {log: log.stat().st_mtime_ns for log in folder.glob("results/*/logs/*.log")}
    plumewise(folder, "run", *(arguments or ["study.yaml"]), **options)
    logs = folder.glob("results/*/logs/*.log")
    return {log.stem for log in logs if log.stat().st_mtime_ns != before.get(log)}


def assert_same_numbers(one, other):
    """Two results folders of a study hold the very same tables and arrays."""
    patterns = ("*.csv", "*/posterior.nc", "*/fields.nc", "*/forecast.nc")
    names = [path.relative_to(one) for pattern in patterns for path in one.glob(pattern)]
    assert len(names) >= 2
    for name in names:
        if name.suffix == ".csv":
            assert (one / name).read_text() == (other / name).read_text(), name
        else:
            xr.testing.assert_equal(xr.load_datatree(one / name), xr.load_datatree(other / name))
