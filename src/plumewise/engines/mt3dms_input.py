"""The input files of MT3DMS, whose numbers must each fit a field of ten characters."""

from pathlib import Path

import numpy as np

from plumewise.engines.external import north_first
from plumewise.engines.schedule import Schedule
from plumewise.site.aquifer import Aquifer

TVD, MASS_LOADING, CONSTANT_CONCENTRATION, FREE_FORMAT = -1, 15, -1, 103
MOST_FLOW_STEPS, MOST_SAVED_TIMES = 1000, 1000  # the sizes of its arrays


def field(value: float) -> str:
    """Write a number in ten characters, with as many of its digits as fit."""
    if isinstance(value, int | np.integer):
        return f"{value:10d}"
    forms = (f"{value:.{digits}G}" for digits in range(9, 0, -1))
    short = (form.replace("E+0", "E+").replace("E-0", "E-") for form in forms)
    return next(form for form in short if len(form) <= 10).rjust(10)


def fields(*values: float) -> str:
    return "".join(map(field, values))


def flow_steps(schedule: Schedule) -> np.ndarray:
    return np.where(schedule.steady, 1, schedule.periods.steps.clip(max=MOST_FLOW_STEPS))


def write_transport(aquifer: Aquifer, schedule: Schedule, folder: Path, followed: bool) -> None:
    longitudinal = max(aquifer.longitudinal, 1e-6 * aquifer.transverse)
    packages = {
        "ADV": [fields(TVD, 0.75, 0, 1)],
        "DSP": longitudinal and _constants(longitudinal, aquifer.transverse / longitudinal, 0, 0),
        "SSM": _sources(aquifer, schedule),
        "RCT": aquifer.decay and [fields(0, 1, 2, 0), *_constants(aquifer.decay, 0)],
        "GCG": ["1 500 3 0", "1 1e-7 0"],
    }
    used = {kind: lines for kind, lines in packages.items() if lines}
    flags = "".join("T " if kind in used else "F " for kind in packages)
    used = {"BTN": _basics(aquifer, schedule, flags, followed)} | used
    names = ["LIST 16 plume.list", "FTL 10 flow.ftl"]
    for unit, (kind, lines) in enumerate(used.items(), 31):
        (folder / f"plume.{kind.lower()}").write_text("\n".join([*lines, ""]))
        names.append(f"{kind} {unit} plume.{kind.lower()}")
    (folder / "plume.nam").write_text("\n".join([*names, ""]))


def _constants(*values: float) -> list[str]:
    return [fields(0, value) for value in values]


def _basics(aquifer: Aquifer, schedule: Schedule, flags: str, followed: bool) -> list[str]:
    grid, periods = aquifer.grid, schedule.periods
    inside = north_first(aquifer, aquifer.active.astype(int))[0]
    capacity = aquifer.porosity * aquifer.retardation  # Sorbed mass counts as more porosity.
    times = _saved_times(schedule) if followed else []
    lines = [
        "Plumewise",
        "",
        fields(1, grid.ny, grid.nx, len(periods.steps), 1, 1),
        "T   L   M   ",
        flags,
        f"{not aquifer.cells.confined:2d}",
        *_constants(
            grid.dx,
            grid.dy,
            aquifer.cells.highest,
            aquifer.cells.thickness,
            capacity,
        ),
        fields(FREE_FORMAT, 1) + " " * 20 + field(-1),
        *(" ".join(map(str, row)) for row in inside),
        *_constants(0),  # the first concentration
        fields(1e30, 1e-6),  # that of inactive cells, and the least share of a cell that is wet
        fields(0, 0, 0, 0) + "T".rjust(10),  # Maps are saved, and not printed.
        field(len(times)),
        *("".join(times[first : first + 8]) for first in range(0, len(times), 8)),
        fields(0, 1),  # no observation points
        "T".rjust(10) + field(10**6),  # The mass budget is saved with each map.
    ]
    for length, steps, flow in zip(periods.lengths, periods.steps, flow_steps(schedule)):
        lines += [fields(length, flow, 1.0), fields(length / steps * (1 + 1e-4), 10**7, 1.0, 0.0)]
    return lines


def _saved_times(schedule: Schedule) -> list[str]:
    """Choose ends of steps that are spread evenly over all, apart from the periods' own ends."""
    periods = schedule.periods
    inner = np.delete(periods.step_edges, np.r_[0, periods.steps.cumsum()]) - periods.edges[0]
    chosen = inner[:: max(-(-len(inner) // MOST_SAVED_TIMES), 1)]
    return [field(float(time)) for time in np.unique(chosen.astype(np.float32))]


def _sources(aquifer: Aquifer, schedule: Schedule) -> list[str]:
    """Every period lists the same loaded cells, so that a source that has ended is set to 0."""
    grid = aquifer.grid
    row, column = np.divmod(schedule.cells, grid.nx)
    cells = [fields(1, grid.ny - j, i + 1) for j, i in zip(row, column)]
    most = 3 * grid.size + 2 * len(cells) + len(aquifer.hydraulics.periods[0].exchanges)
    lines = [" F F T F F F", field(most)]
    for rates, held in zip(schedule.rates / schedule.scale, schedule.held / schedule.scale):
        entries = [cell + fields(rate, MASS_LOADING) for cell, rate in zip(cells, rates)]
        entries += [
            cell + fields(level, CONSTANT_CONCENTRATION)
            for cell, level in zip(cells, held)
            if level >= 0
        ]
        lines += [field(0), *_constants(0), field(len(entries)), *entries]  # Recharge is clean.
    return lines
