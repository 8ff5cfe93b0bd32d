"""Plant a source in MODFLOW's own test models: python -m validation.testmodels FOLDER [MODEL...]

FOLDER is `mf6` in a checkout of MODFLOW-ORG/modflow6-testmodels. Each model that MODFLOW runs
within a minute gets a forecast from Plumewise, on the untouched folder, and one from plain MODFLOW.
The second shares no code with the first: it edits a copy's text and reads results with flopy.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import flopy
import numpy as np
import pandas as pd
import shapely

from plumewise.engines.mf6_install import find_mf6
from plumewise.engines.own.preparation import prepare
from plumewise.engines.own.simulator import OwnSimulator
from plumewise.errors import PlumewiseError
from plumewise.study.load import load_study
from tests.studies import write
from validation.pages import put

MATCH = 0.05  # the largest difference in any cell, as a share of plain MODFLOW's peak
POROSITY = 0.25
# How many cells a plume travels in steady flow, and plain MODFLOW's steps: in a model of up to
# LARGE cells, and in a larger one.
LARGE, CELLS_TRAVELLED, PLAIN_STEPS = 20_000, (5, 1), (300, 100)
UNITS = {"feet": "ft", "meters": "m", "centimeters": "cm"}
UNITS |= {"seconds": "s", "minutes": "min", "hours": "h", "days": "d", "years": "yr"}
REFUSALS = {
    "DISU6": "DISU",
    "one flow model": "several flow models",
    "MVR6": "MVR without MVT",
    "CSUB6": "CSUB",
    "exchange with itself": "an exchange with itself",
    "flow cannot be solved": "flow that does not converge",
    "XT3D": "XT3D is unstable",
    "mass balance": "a failed mass balance",
}


def runs(folder: Path, seconds: int = 3600) -> bool:
    """Run MODFLOW for at most this much of the processor's time."""
    command = ["sh", "-c", f'ulimit -t {seconds}; exec "$0"', find_mf6()]
    return not subprocess.run(command, cwd=folder, capture_output=True).returncode


def block(name: str, *lines: object) -> str:
    return "\n".join([f"BEGIN {name}", *map(str, lines), f"END {name.split()[0]}\n"])


def named(path: Path, kind: str) -> Path | None:
    """Find the file of this type that a name file lists."""
    found = re.search(rf"(?im)^\s*{kind}\s+['\"]?([^\s'\"]+)", path.read_text("latin-1"))
    return found and path.parent / found[1].replace("\\", "/")


def add(path: Path, name: str, lines: str, without: str = "(?!)") -> None:
    """Put lines at the top of a block, and take out those that start with `without`."""
    text = re.sub(rf"(?im)^[ \t]*({without})\b.*$", "", path.read_text("latin-1"))
    if not re.search(opening := rf"(?im)^[ \t]*BEGIN\s+{name}.*\n", text):
        text = block(name) + text
    path.write_text(re.sub(opening, lambda m: f"{m[0]}{lines}\n", text, count=1), "latin-1")


class Plain:
    """A copy of a model that saves its flow, to which transport is added by hand."""

    def __init__(self, folder: Path) -> None:
        self.folder, simulation = folder, folder / "mfsim.nam"
        self.flow, self.transport = named(simulation, "GWF6"), named(simulation, "GWT6")
        self.timing, self.grid = named(simulation, "TDIS6"), named(self.flow, "DISV?6")
        add(self.flow, "OPTIONS", "SAVE_FLOWS", "SAVE_FLOWS")
        add(self.flow, "PACKAGES", "OC6 plain.oc", "OC6")
        add(self.grid, "OPTIONS", "", "NOGRB")
        saved = "SAVE_SPECIFIC_DISCHARGE", "SAVE_SATURATION"
        add(named(self.flow, "NPF6"), "OPTIONS", "\n".join(saved), "|".join(saved))
        (folder / "plain.oc").write_text(
            block("OPTIONS", "HEAD FILEOUT plain.hds", "BUDGET FILEOUT plain.cbc")
            + block("PERIOD 1", "SAVE HEAD ALL", "SAVE BUDGET ALL")
        )
        text = self.timing.read_text("latin-1")
        rows = re.findall(r"(?m)^\s*([\d.]\S*)[\s,]+(\d+)[\s,]+([\d.][^\s,#!]*)", text)
        count = int(re.search(r"(?im)^\s*NPER\s+(\d+)", text)[1])
        self.periods = np.array(rows[:count], float)
        words = re.findall(r"(?im)^\s*(\w+)_UNITS\s+(\w+)", text + self.grid.read_text("latin-1"))
        self.units = {k.lower(): UNITS[v.lower()] for k, v in words if v.lower() in UNITS}

    def write_timing(self, path: Path, periods: np.ndarray) -> None:
        kept = re.findall(r"(?im)^\s*TIME_UNITS.*", self.timing.read_text("latin-1"))
        rows = (f"{length!r} {steps:.0f} {growth!r}" for length, steps, growth in periods.tolist())
        dimensions = block("DIMENSIONS", f"NPER {len(periods)}")
        path.write_text(block("OPTIONS", *kept) + dimensions + block("PERIODDATA", *rows))

    def choose_source(self) -> None:
        """Take the cell nearest the middle among the uppermost that stay wet and pass water on."""
        grid = flopy.mf6.utils.MfGrdFile(f"{self.grid}.grb").modelgrid
        with flopy.utils.CellBudgetFile(self.folder / "plain.cbc", precision="double") as budget:
            saturations = budget.get_data(text="DATA-SAT")
            discharges = budget.get_data(text="DATA-SPDIS")
        cells, plan = saturations[0]["node"] - 1, grid.nnodes // grid.nlay
        speed = np.mean(
            [np.sqrt(q["qx"] ** 2 + q["qy"] ** 2 + q["qz"] ** 2) for q in discharges], 0
        )
        wet = np.min([each["sat"] for each in saturations], axis=0)
        with flopy.utils.HeadFile(self.folder / "plain.hds") as heads:
            wet *= (np.abs(heads.get_alldata()) < 1e20).all(axis=0).ravel()[cells]
        self.shallow = 1 in np.bincount(cells % plan, wet > 0)
        usable = wet > 0.2 * wet.max()
        usable &= speed >= np.quantile(speed[usable], 0.25)
        centres = np.c_[np.ravel(grid.xcellcenters), np.ravel(grid.ycellcenters)]
        places = centres[cells % plan]
        apart = np.hypot(*(places - places[usable].mean(axis=0)).T)
        chosen = np.where(usable, apart, np.inf).argmin()
        self.shape, self.cell, self.place = grid.shape, cells[chosen], places[chosen]
        self.size = float(np.ptp(grid.get_cell_vertices(int(self.cell % plan)), axis=0).mean())
        areas = [shapely.Polygon(grid.get_cell_vertices(n)).area for n in range(plan)]
        self.volumes = (np.reshape(grid.cell_thickness, (grid.nlay, -1)) * areas).ravel()
        texts = (path.read_text("latin-1") for path in self.folder.glob("*.*") if path.is_file())
        timed = any(re.search(r"(?im)^\s*(TA?S6|TRANSIENT)\b", text) for text in texts)
        self.large = bool(grid.nnodes > LARGE)
        self.speed = float(speed[chosen])
        with flopy.utils.HeadFile(self.folder / "plain.hds") as heads:
            self.steady = len(heads.times) == 1 and not (self.transport or timed)

    def forecast(self, duration: float, rate: float) -> np.ndarray | None:
        source = " ".join(str(n + 1) for n in np.unravel_index(self.cell, self.shape))
        texts = {
            "src": block("DIMENSIONS", "MAXBOUND 1") + block("PERIOD 1", f"{source} {rate!r}"),
            "oc": block("OPTIONS", "CONCENTRATION FILEOUT plume.ucn", "BUDGETCSV FILEOUT plume.csv")
            + block("PERIOD 1", "SAVE CONCENTRATION LAST"),
        }
        if self.transport:
            add(self.transport, "PACKAGES", "SRC6 plume.src\nOC6 plume.oc", "OC6")
        elif not self._add_transport(texts, duration):
            return None
        for suffix, text in texts.items():
            (self.folder / f"plume.{suffix}").write_text(text)
        if not runs(self.folder):  # UTVD often fails in a single layer that slopes.
            (self.folder / "plume.adv").write_text(block("OPTIONS", "SCHEME TVD"))
            if not runs(self.folder):
                return None
        with flopy.utils.HeadFile(self.folder / "plume.ucn", text="concentration") as file:
            return file.get_data(idx=len(file.recordarray) - 1).ravel()

    def mass_made(self, concentration: np.ndarray) -> float:
        """Give the mass in the last plume, less what the budget says has gone into storage."""
        with flopy.utils.CellBudgetFile(self.folder / "plain.cbc", precision="double") as budget:
            last = budget.get_data(text="DATA-SAT")[-1]
        cells = last["node"] - 1
        wet = np.abs(concentration[cells]) < 1e20
        held = (POROSITY * self.volumes[cells] * last["sat"] * concentration[cells])[wet].sum()
        rates = pd.read_csv(self.folder / "plume.csv")
        out, back = (rates.filter(regex=f"STORAGE.*_{way}").sum(axis=1) for way in ("OUT", "IN"))
        return float(held - (out - back) @ np.diff(rates.time, prepend=0))

    def _add_transport(self, texts: dict[str, str], duration: float) -> bool:
        """Periods get more steps. So does their flow, unless it has one step."""
        periods = np.array([[duration, 1, 1]]) if self.steady else self.periods.copy()
        single = periods[:, 1] == 1
        parts = np.ceil(PLAIN_STEPS[self.large] * periods[:, 0] / duration / periods[:, 1]).clip(1)
        periods[:, 1] *= parts
        periods[:, 2] = np.where(single, 1, periods[:, 2] ** (1 / parts))
        if not single.all():
            flow = np.where(single[:, None], periods * (1, 0, 0) + (0, 1, 1), periods)
            self.write_timing(self.timing, flow)
            if not runs(self.folder):
                return False
        self.write_timing(self.folder / "plume.tdis", periods)
        lengths = {"ALH": 1, "ATH1": 0.2, "ATH2": 0.02, "ATV": 0.2}
        texts |= {
            "ic": block("GRIDDATA", "STRT", "CONSTANT 0"),
            "adv": block("OPTIONS", "SCHEME UTVD"),
            "dsp": block(
                "GRIDDATA", *(f"{k}\nCONSTANT {v * self.size}" for k, v in lengths.items())
            ),
            "mst": block("GRIDDATA", "POROSITY", f"CONSTANT {POROSITY}"),
            "ssm": block("SOURCES"),
            "fmi": block("OPTIONS", "FLOW_IMBALANCE_CORRECTION")
            + block("PACKAGEDATA", "GWFHEAD FILEIN plain.hds", "GWFBUDGET FILEIN plain.cbc"),
        }
        if 1 in self.shape[1:] and self.shallow:  # XT3D is unstable in a line of cells.
            texts["dsp"] = block("OPTIONS", "XT3D_OFF") + texts["dsp"]
        kind = "DIS6" if len(self.shape) == 3 else "DISV6"
        packages = [f"{suffix.upper()}6 plume.{suffix}" for suffix in texts]
        texts["nam"] = block("PACKAGES", f"{kind} {self.grid.relative_to(self.folder)}", *packages)
        texts["ims"] = block("NONLINEAR", "OUTER_DVCLOSE 1e-5", "OUTER_MAXIMUM 200") + block(
            "LINEAR", "INNER_DVCLOSE 1e-8", "INNER_MAXIMUM 300", "LINEAR_ACCELERATION BICGSTAB"
        )
        (self.folder / "mfsim.nam").write_text(
            block("TIMING", "TDIS6 plume.tdis")
            + block("MODELS", "GWT6 plume.nam plume")
            + block("EXCHANGES")
            + block("SOLUTIONGROUP 1", "IMS6 plume.ims plume")
        )
        return True


def trial(model: Path, scratch: Path) -> tuple[str, object]:
    """Give the outcome, with the reason or the difference. A miss also has plain MODFLOW's gain."""
    folder = shutil.copytree(model, scratch / "plain")
    if not runs(folder, 60):
        return "not run", ""
    study = {"name": "trial", "aquifer": {"modflow6": str(model), "porosity": POROSITY}}
    study["aquifer"] |= {"dispersivity": {"longitudinal": 1, "transverse": 1}}
    study |= {"sources": [{"name": "tank", "x": 0, "y": 0, "mass_rate": 1}]}
    study |= {"forecast": {"times": [1]}}
    try:
        load_study(write(scratch, base=study))
    except PlumewiseError as error:  # Other faults of this rough study are mended below.
        for words in (words for words in REFUSALS if words in str(error)):
            return "refused", REFUSALS[words]

    plain = Plain(folder)
    runs(folder)
    plain.choose_source()
    duration = float(plain.periods[:, 0].sum())
    if plain.steady and plain.speed:
        duration = CELLS_TRAVELLED[plain.large] * plain.size * POROSITY / plain.speed
    rate = 10 * plain.size**2 * (plain.speed + plain.size * POROSITY / duration)
    x, y = map(float, plain.place)
    layer = int(np.unravel_index(plain.cell, plain.shape)[0]) + 1
    changes = {
        "units": plain.units,
        "aquifer.dispersivity": {"longitudinal": plain.size, "transverse": 0.2 * plain.size},
        "aquifer.evapotranspiration_takes_solute": True,  # as plain MODFLOW has it
        "sources.0": {"name": "tank", "x": x, "y": y, "layer": layer, "mass_rate": rate},
        "forecast.times": [duration],
    }
    if plain.transport:
        changes |= {"aquifer.dispersivity": None, "aquifer.porosity": None}
    try:
        study = load_study(write(scratch, changes, base=study))
        prepare(study.aquifer, study.engine, scratch / "prepared", scratch)
        simulator = OwnSimulator(study.aquifer, study.engine, scratch / "prepared", scratch)
        maps = simulator.maps(study.k, study.reference_releases(), study.key_times)
    except PlumewiseError as error:
        print(error, file=sys.stderr)
        return "refused", next((why for k, why in REFUSALS.items() if k in str(error)), str(error))
    if (theirs := plain.forecast(duration, rate)) is None:
        return "unchecked", "plain MODFLOW's transport fails"
    wet = np.isfinite(maps.head) & (np.abs(theirs) < 1e20)
    apart = float(np.abs(maps.concentration[0] - theirs)[wet].max() / theirs[wet].max())
    if apart <= MATCH:
        return "matches", apart
    return "differs", (apart, plain.mass_made(theirs) / (rate * duration))


def tabulate(found: pd.DataFrame) -> None:
    def outcome(name: str) -> pd.DataFrame:
        return found[found.outcome == name]

    close = outcome("matches").detail.astype(float)
    rows = [
        ("Plain MODFLOW fails, or takes over a minute", len(outcome("not run"))),
        (f"Within {MATCH:.0%} (median {close.median():.1%})", len(close)),
        (f"Further than {MATCH:.0%}", len(outcome("differs"))),
        ("A forecast, but plain MODFLOW's transport fails", len(outcome("unchecked"))),
    ]
    rows += [(f"Refused: {why}", n) for why, n in outcome("refused").detail.value_counts().items()]
    put("verification.md", "testmodels", pd.DataFrame(rows, columns=["Outcome", "Models"]))
    misses = {}  # Many models are one model, written in several ways.
    for model, _, (apart, made) in outcome("differs").itertuples(index=False):
        misses.setdefault((f"{apart:.0%}", f"{made:+.0%}"), []).append(f"`{model}`")
    rows = [(", ".join(models), *figures) for figures, models in misses.items()]
    columns = ["Models", "Difference", "Mass that plain MODFLOW makes, of the release"]
    put("verification.md", "testmodel-misses", pd.DataFrame(rows, columns=columns))


def main(folder: str, *names: str) -> None:
    rows = []
    for path in sorted(Path(folder).absolute().glob("*/mfsim.nam")):
        if path.parent.name in names or not names:
            with tempfile.TemporaryDirectory() as scratch:
                rows.append((path.parent.name, *trial(path.parent, Path(scratch))))
            print(*rows[-1], flush=True)
    if not names:
        tabulate(pd.DataFrame(rows, columns=["model", "outcome", "detail"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
