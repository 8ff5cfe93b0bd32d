"""The few MODFLOW 6 files that Plumewise writes around a user's own, in the model's units."""

import itertools
import re
from pathlib import Path

import numpy as np

from plumewise.study.aquifer import Aquifer
from plumewise.study.modflow.cells import ModelCells
from plumewise.study.modflow.files import write

VERTICAL_SHARE = 0.1  # of the transverse dispersivity, where no vertical one is given


def add_options(path: Path, *words: str) -> None:
    text = re.sub(rf"(?im)^[ \t]*({'|'.join(words)})\b.*$", "", path.read_text("latin-1"))
    if not re.search(opening := r"(?im)^[ \t]*BEGIN[ \t]+OPTIONS.*\n", text):
        text = f"BEGIN OPTIONS\nEND OPTIONS\n{text}"
    path.write_text(
        re.sub(opening, lambda m: m[0] + "\n".join(words) + "\n", text, count=1), "latin-1"
    )


def write_simulation(folder: Path, models: dict[str, tuple[str, str]]) -> None:
    """`models` holds the name and the solver's file of GWF6, GWT6 or both."""
    names = " ".join(name for name, _ in models.values())
    write(
        folder / "mfsim.nam",
        ("TIMING", ["TDIS6 run.tdis"]),
        ("MODELS", (f"{kind} {kind.lower()}.nam {name}" for kind, (name, _) in models.items())),
        ("EXCHANGES", [f"GWF6-GWT6 run.exg {names}"] * (len(models) == 2)),
        ("SOLUTIONGROUP 1", (f"IMS6 {solver} {name}" for name, solver in models.values())),
    )
    (folder / "run.exg").write_text("\n")


def write_timing(folder: Path, periods: np.ndarray, time: float, unit: list[str]) -> None:
    rows = [f"{length / time:.17g} {steps:.0f} {growth:.17g}" for length, steps, growth in periods]
    write(
        folder / "run.tdis",
        ("OPTIONS", unit),
        ("DIMENSIONS", [f"NPER {len(rows)}"]),
        ("PERIODDATA", rows),
    )


def write_solver(folder: Path) -> None:
    """For concentrations near 1."""
    write(
        folder / "run.ims",
        ("NONLINEAR", ["OUTER_DVCLOSE 1e-5", "OUTER_MAXIMUM 200"]),
        ("LINEAR", ["INNER_DVCLOSE 1e-6", "INNER_MAXIMUM 300", "LINEAR_ACCELERATION BICGSTAB"]),
    )


def write_properties(folder: Path, aquifer: Aquifer, length: float, time: float) -> None:
    """UTVD advection, and XT3D dispersion, as on the `mf6` engine."""
    vertical = VERTICAL_SHARE * aquifer.transverse if aquifer.vertical is None else aquifer.vertical
    lengths = {
        "ALH": aquifer.longitudinal,
        "ATH1": aquifer.transverse,
        "ATH2": vertical,
        "ATV": aquifer.transverse,
    }
    options, values = [], {"POROSITY": aquifer.porosity}
    if sorbs := aquifer.retardation > 1:
        options.append("SORPTION LINEAR")
        values |= {"BULK_DENSITY": 1, "DISTCOEF": (aquifer.retardation - 1) * aquifer.porosity}
    if aquifer.decay:
        options.append("FIRST_ORDER_DECAY")
        values |= dict.fromkeys(["DECAY", "DECAY_SORBED"][: 1 + sorbs], aquifer.decay * time)
    write(folder / "run.adv", ("OPTIONS", ["SCHEME UTVD"]))
    write(folder / "run.dsp", constants({name: size / length for name, size in lengths.items()}))
    write(folder / "run.mst", ("OPTIONS", options), constants(values))


def constants(values: dict[str, float]) -> tuple[str, list[str]]:
    return "GRIDDATA", [f"{name}\n    CONSTANT {value:.17g}" for name, value in values.items()]


def write_loads(
    folder: Path, cells: ModelCells, loaded: np.ndarray, times: np.ndarray, rates: np.ndarray
) -> None:
    """`rates` is (time, loaded cell). As time series, they may change within a time step."""
    names = [f"s{number}" for number in range(len(loaded))]
    write(
        folder / "run.src",
        ("OPTIONS", ["TS6 FILEIN run.ts"]),
        ("DIMENSIONS", [f"MAXBOUND {len(names)}"]),
        ("PERIOD 1", map(" ".join, zip(cells.identifiers(loaded), names))),
    )
    write(
        folder / "run.ts",
        ("ATTRIBUTES", [f"NAMES {' '.join(names)}", f"METHODS{' STEPWISE' * len(names)}"]),
        ("TIMESERIES", (" ".join(f"{value:.15g}" for value in row) for row in np.c_[times, rates])),
    )


def write_output(
    folder: Path, cells: ModelCells, watched: np.ndarray, periods: np.ndarray, steps: np.ndarray
) -> None:
    """Concentrations in the `watched` cells at every step, and in all cells at `steps`."""
    lines = [f"c{n} CONCENTRATION {cell}" for n, cell in enumerate(cells.identifiers(watched))]
    write(folder / "run.obs", ("OPTIONS", ["DIGITS 8"]), ("CONTINUOUS FILEOUT run.csv", lines))
    firsts, blocks = np.r_[0, periods[:, 1].cumsum()].astype(int), []
    for period, (first, end) in enumerate(itertools.pairwise(firsts), 1):
        own = steps[(first <= steps) & (steps < end)] - first + 1
        blocks.append(
            (
                f"PERIOD {period}",
                [f"SAVE CONCENTRATION STEPS {' '.join(map(str, own))}"] * bool(own.size),
            )
        )
    write(folder / "run.oc", ("OPTIONS", ["CONCENTRATION FILEOUT run.ucn"]), *blocks)
