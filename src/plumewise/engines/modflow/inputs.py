"""The MODFLOW 6 files that Plumewise writes for a transport run, in the model's units."""

from pathlib import Path

import numpy as np

from plumewise.site.aquifer import Aquifer
from plumewise.site.modflow.arrays import Shape, grid_data, replace_grid_data
from plumewise.site.modflow.syntax import InputFile, write

VERTICAL_SHARE = 0.1  # of the transverse dispersivity, where no vertical one is given
FLAT = 1e-13  # XT3D takes a slope under 1e-10 for none.
# The packages of every run, of a run on saved flow, of one with no solute of its own, and of one
# whose transport is built from the study.
FOLLOWING = ["SRC6 run.src plumewise", "OC6 run.oc", "OBS6 run.obs"]
LINKED = ["FMI6 run.fmi"]
CLEAN = ["IC6 run.ic", "SSM6 run.ssm"]
BUILT = ["ADV6 run.adv", "DSP6 run.dsp", "MST6 run.mst"]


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


def write_transport_model(folder: Path, packages: list[str], options: list[str]) -> None:
    """Write the name file, and those of its packages that are the same in every run."""
    write(folder / "gwt6.nam", ("OPTIONS", options), ("PACKAGES", packages))
    write(folder / "run.ic", constants({"STRT": 0}))
    write(folder / "run.ssm", ("SOURCES", []))
    write(
        folder / "run.fmi",
        ("OPTIONS", ["FLOW_IMBALANCE_CORRECTION"]),
        ("PACKAGEDATA", ["GWFHEAD FILEIN flow.hds", "GWFBUDGET FILEIN flow.cbc"]),
    )


def write_timing(folder: Path, periods: np.ndarray, unit: str) -> None:
    """`periods` holds each one's length, steps and multiplier."""
    rows = [f"{length:.17g} {steps:.0f} {growth:.17g}" for length, steps, growth in periods]
    write(
        folder / "run.tdis",
        ("OPTIONS", [f"TIME_UNITS {unit}"] * bool(unit)),
        ("DIMENSIONS", [f"NPER {len(rows)}"]),
        ("PERIODDATA", rows),
    )


def write_solver(folder: Path, peak: float = 1.0) -> None:
    """Suit the closure to the highest concentration. A plume's tail lies far below that."""
    inner = [f"INNER_DVCLOSE {1e-8 * peak:g}", "INNER_MAXIMUM 300", "LINEAR_ACCELERATION BICGSTAB"]
    write(
        folder / "run.ims",
        ("NONLINEAR", [f"OUTER_DVCLOSE {1e-5 * peak:g}", "OUTER_MAXIMUM 200"]),
        ("LINEAR", inner),
    )


def write_advection(folder: Path, scheme: str) -> None:
    write(folder / "run.adv", ("OPTIONS", [f"SCHEME {scheme}"]))


def flatten(grid: InputFile, shape: Shape) -> None:
    """Shrink the heights of a single layer, in a copy of its grid, until it has no slope.

    UTVD and XT3D take a sloping connection for a sample of the vertical gradient. With no cell
    above or below, the first then fails to converge, and the second is unstable where cells lie in
    a line. `write_properties` makes up for the lost thickness, so the equations stay the same.
    """
    if shape[0] == 1:
        arrays = grid_data(grid, shape)
        replace_grid_data(grid, arrays | {name: arrays[name] * FLAT for name in ("TOP", "BOTM")})


def write_properties(
    folder: Path, aquifer: Aquifer, layers: int, length: float, time: float, xt3d: bool = True
) -> None:
    """Write dispersion and storage. Sorbed mass decays alike, so it counts as more porosity."""
    vertical = VERTICAL_SHARE * aquifer.transverse if aquifer.vertical is None else aquifer.vertical
    lengths = {
        "ALH": aquifer.longitudinal,
        "ATH1": aquifer.transverse,
        "ATH2": vertical,
        "ATV": aquifer.transverse,
    }
    height = FLAT if layers == 1 else 1.0
    write(
        folder / "run.dsp",
        ("OPTIONS", [] if xt3d and any(lengths.values()) else ["XT3D_OFF"]),
        constants({name: size / length / height for name, size in lengths.items()}),
    )
    values = {"POROSITY": aquifer.porosity * aquifer.retardation / height}
    values |= {"DECAY": aquifer.decay * time} if aquifer.decay else {}
    options = ["FIRST_ORDER_DECAY"] if aquifer.decay else []
    write(folder / "run.mst", ("OPTIONS", options), constants(values))


def constants(values: dict[str, float]) -> tuple[str, list[str]]:
    return "GRIDDATA", [f"{name}\nCONSTANT {value:.17g}" for name, value in values.items()]


def identifiers(cells: np.ndarray, shape: Shape) -> list[str]:
    """Name cells as MODFLOW's input does."""
    return [" ".join(map(str, each)) for each in np.transpose(np.unravel_index(cells, shape)) + 1]


def write_list(path: Path, shape: Shape, cells: np.ndarray, values: np.ndarray) -> None:
    """Write SRC or CNC from values by period and cell. A NaN leaves its cell out."""
    names, blocks = identifiers(cells, shape), []
    for period, row in enumerate(values):
        if not (period and np.array_equal(row, values[period - 1], equal_nan=True)):
            lines = [f"{name} {value:.17g}" for name, value in zip(names, row) if value == value]
            blocks.append((f"PERIOD {period + 1}", lines))
    write(path, ("DIMENSIONS", [f"MAXBOUND {max(len(names), 1)}"]), *blocks)


def write_output(folder: Path, shape: Shape, watched: np.ndarray, saved: np.ndarray) -> None:
    """Ask for the `watched` cells at every step, and for all at the end of each `saved` period."""
    lines = [f"c{n} CONCENTRATION {cell}" for n, cell in enumerate(identifiers(watched, shape))]
    observed = [("CONTINUOUS FILEOUT run.bsv BINARY", lines)] * bool(lines)
    write(folder / "run.obs", ("OPTIONS", []), *observed)
    write(
        folder / "run.oc",
        ("OPTIONS", ["CONCENTRATION FILEOUT run.ucn", "BUDGETCSV FILEOUT run.csv"]),
        *_saving(saved, ["SAVE CONCENTRATION LAST"]),
    )


def write_flow_output(folder: Path, saved: np.ndarray, steps: str) -> None:
    """Ask for the heads and the budget of `ALL` steps, or the `LAST`, in each `saved` period."""
    write(
        folder / "flow.oc",
        ("OPTIONS", ["HEAD FILEOUT flow.hds", "BUDGET FILEOUT flow.cbc"]),
        *_saving(saved, [f"SAVE HEAD {steps}", f"SAVE BUDGET {steps}"]),
    )


def _saving(saved: np.ndarray, lines: list[str]) -> list[tuple[str, list[str]]]:
    changes = np.flatnonzero(np.r_[True, np.diff(saved)])
    return [(f"PERIOD {period + 1}", lines if saved[period] else []) for period in changes]
