"""Running another program: a scratch folder, a time limit, and its own words when it fails."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from plumewise.engines.settings import EngineSettings
from plumewise.errors import EngineError
from plumewise.site.aquifer import Aquifer
from plumewise.site.hydraulics import BED, Stresses

LISTINGS = ("*.lst", "*.list", "*.out")
COMPLAINT = re.compile(r"error|fail|premature|not converge|no space", re.IGNORECASE)


class TimedOut(EngineError):
    """A run that was stopped, and that is not worth trying in another way."""


@dataclass(frozen=True)
class External:
    most_refined_cells: ClassVar[int] = 30_000

    settings: EngineSettings
    keep_failures_in: Path


@contextmanager
def scratch_folder(keep_in: Path) -> Iterator[Path]:
    """A folder for one run. If the run fails, its listing files move under `keep_in`."""
    with tempfile.TemporaryDirectory(prefix="plumewise-") as name:
        try:
            yield Path(name)
        except OSError as error:
            raise EngineError(f"cannot use {name} ({error.strerror}): is that disk full?") from None
        except EngineError as error:
            keep_in.mkdir(parents=True, exist_ok=True)
            kept = tempfile.mkdtemp(prefix="run-", dir=keep_in)
            for pattern in LISTINGS:
                for listing in Path(name).rglob(pattern):
                    shutil.copy(listing, Path(kept, "-".join(listing.relative_to(name).parts)))
            raise type(error)(f"{error} Its listing files are in {kept}.") from None


def run_program(command: list[str], folder: Path, timeout: float, success: str) -> None:
    """`success` is what the program prints when it has finished; not all set an exit code."""
    program, screen = Path(command[0]).name, folder / f"{Path(command[0]).stem}.out"
    with screen.open("wb") as output:
        try:
            code = subprocess.run(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                timeout=timeout,
            ).returncode
        except subprocess.TimeoutExpired:
            raise TimedOut(
                f"{program} was stopped after {timeout:g} s. If the model needs longer, "
                "raise `engine.timeout`."
            ) from None
        except OSError as error:
            raise EngineError(f"{command[0]} could not be started: {error.strerror}.") from None
    said = screen.read_text(errors="replace")
    complaint = COMPLAINT.search(said)
    if code or success not in said.lower() or "failed to meet" in said.lower():
        words = said[said.rfind("\n", 0, complaint.start()) + 1 :] if complaint else said[-300:]
        full = " The disk is full." if shutil.disk_usage(folder).free < 2**20 else ""
        raise EngineError(f"{program} failed (exit {code}): {' '.join(words.split())[:400]}{full}")


def north_first(aquifer: Aquifer, by_cell: np.ndarray) -> np.ndarray:
    """Arrange values as (layer, row, column), with MODFLOW's first row to the north."""
    return by_cell.reshape(1, *aquifer.grid.shape)[:, ::-1]


def listed(aquifer: Aquifer, wanted: np.ndarray, by_cell: np.ndarray) -> list[tuple]:
    """List the layer, row, column and value of each wanted cell."""
    values = north_first(aquifer, by_cell)
    cells = np.argwhere(north_first(aquifer, wanted)).tolist()
    return [(*cell, float(values[tuple(cell)])) for cell in cells]


def exchanges(aquifer: Aquifer, stresses: Stresses, rivers: bool) -> list[tuple]:
    """List the cell, stage and conductance of each general head, or with its bed of each river."""
    rows, grid = stresses.exchanges[np.isfinite(stresses.exchanges[:, BED]) == rivers], aquifer.grid
    return [
        (
            0,
            grid.ny - 1 - int(cell) // grid.nx,
            int(cell) % grid.nx,
            stage,
            conductance,
            *[bed] * rivers,
        )
        for cell, conductance, stage, bed in rows.tolist()
    ]


def in_modflows_order(aquifer: Aquifer, cells: np.ndarray) -> np.ndarray:
    """Number cells of the grid as MODFLOW does, from the north."""
    row, column = np.divmod(cells, aquifer.grid.nx)
    return (aquifer.grid.ny - 1 - row) * aquifer.grid.nx + column


def by_cell(aquifer: Aquifer, saved: np.ndarray, outside: float) -> np.ndarray:
    """Turn MODFLOW's results into (time, cell), unless a cell of the aquifer has none."""
    values = saved.reshape(-1, *aquifer.grid.shape)[:, ::-1]
    values = values.reshape(len(values), -1).astype(float)
    if not (np.abs(values[:, aquifer.active]) < 1e20).all():
        raise EngineError("Cells ran dry or hold no number: pump less, or raise K.")
    return np.where(aquifer.active, values, outside)
