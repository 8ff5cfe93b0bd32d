"""MODFLOW 6's binary results: heads or concentrations by layer, and a flow model's budget."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plumewise.site.modflow.arrays import Shape

WHEN = [("step", "i4"), ("period", "i4")]
TIMES = [("period_time", "f8"), ("time", "f8")]
BUDGET_HEADER = np.dtype(
    [*WHEN, ("text", "S16"), ("sizes", "i4", 3), ("method", "i4"), ("length", "f8"), *TIMES]
)
ARRAY_METHOD = 1  # The other kind of record is a list.
FACES, DISCHARGE, SATURATION = "FLOW-JA-FACE", "DATA-SPDIS", "DATA-SAT"
ELASTIC, YIELD = "STO-SS", "STO-SY"
HUGE = 1e20  # MODFLOW marks dry and inactive cells with numbers beyond this.


def read_layers(path: Path, shape: Shape) -> np.ndarray:
    """Map a file of heads or concentrations as records by time and layer."""
    values = ("values", "f8", (math.prod(shape[1:]),))
    record = np.dtype([*WHEN, *TIMES, ("text", "S16"), ("sizes", "i4", 3), values])
    return np.memmap(path, record, "r").reshape(-1, shape[0])


class Record(NamedTuple):
    """One term of the budget in one time step."""

    header: np.ndarray
    labels: bytes  # all that stands between a list's header and its entries
    data: np.ndarray  # flows, or entries with `cell`, `number`, `flow` and `auxiliary`

    @property
    def text(self) -> str:
        return self.header["text"][0].decode().strip()

    @property
    def package(self) -> str:
        return self.labels[48:64].decode("latin-1").strip().upper()

    @property
    def is_boundary(self) -> bool:
        return bool(self.labels) and self.text not in (DISCHARGE, SATURATION)


@dataclass(frozen=True)
class SavedFlow:
    """The results of a flow model, in its own units. Cells count from 0, inactive ones included."""

    folder: Path
    shape: Shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def heads(self) -> np.ndarray:
        return read_layers(self.folder / "flow.hds", self.shape)

    @cached_property
    def times(self) -> np.ndarray:
        """Give the time at which each saved step ends."""
        return np.array(self.heads["time"][:, 0])

    def step_at(self, times: np.ndarray) -> np.ndarray:
        """Find the saved step that each time lies in, or ends."""
        return np.searchsorted(self.times * (1 + 1e-10), times).clip(max=len(self.times) - 1)

    @cached_property
    def budget(self) -> list[list[Record]]:
        """The records of each saved step. Their data stay on the disk until they are used."""
        content = np.asarray(np.memmap(self.folder / "flow.cbc", "u1", "r"))
        steps: dict[tuple, list[Record]] = {}
        at = 0
        while at < len(content):
            record = _record(content, at)
            when = record.header["period"][0], record.header["step"][0]
            steps.setdefault(when, []).append(record)
            at += BUDGET_HEADER.itemsize + len(record.labels) + record.data.nbytes
        return list(steps.values())

    def term(self, step: int, text: str) -> np.ndarray:
        """Give the data of one record. A storage term that the model lacks is all 0."""
        found = (record.data for record in self.budget[step] if record.text == text)
        return next(found, np.zeros(self.size))

    def by_cell(self, step: int, text: str) -> np.ndarray:
        """Give the saturation or the specific discharge, as (cell, component)."""
        entries = self.term(step, text)
        values = np.zeros((self.size, entries["auxiliary"].shape[1]))
        values[entries["cell"] - 1] = entries["auxiliary"]
        return values

    def saturation(self, step: int) -> np.ndarray:
        heads = self.heads["values"][step].ravel()
        return self.by_cell(step, SATURATION)[:, 0] * (np.abs(heads) < HUGE)

    def summed(self, entries: np.ndarray, flows: np.ndarray) -> np.ndarray:
        """Add up a list's flows by cell."""
        return np.bincount(entries["cell"].clip(0), flows, self.size + 1)[1:]

    @cached_property
    def faces(self) -> tuple[np.ndarray, np.ndarray]:
        """The cell that each face flow enters, and the one that it leaves.

        Each cell is also paired with itself, for the amount by which its water does not balance.
        """
        (path,) = self.folder.glob("*.grb")
        with path.open("rb") as file:
            heading = [file.read(50).split() for _ in range(4)]
            count, width = int(heading[2][1]), int(heading[3][1])
            arrays = {}
            for name, kind, _, axes, *sizes in [file.read(width).split() for _ in range(count)]:
                size = math.prod(map(int, sizes[: int(axes)]))
                arrays[name] = np.fromfile(file, "i4" if kind == b"INTEGER" else "f8", size)
                if name == b"JA":
                    break
        return np.repeat(np.arange(self.size), np.diff(arrays[b"IA"])), arrays[b"JA"] - 1


def _record(content: np.ndarray, at: int) -> Record:
    header = np.frombuffer(content, BUDGET_HEADER, 1, at)
    at += BUDGET_HEADER.itemsize
    if header["method"][0] == ARRAY_METHOD:
        return Record(header, b"", np.frombuffer(content, "f8", abs(header["sizes"].prod()), at))
    # Four names of 16 characters, the number of columns, a name for each but the first, a count.
    auxiliaries = int(np.frombuffer(content, "i4", 1, at + 64)[0]) - 1
    first = at + 72 + 16 * auxiliaries
    entry = [("cell", "i4"), ("number", "i4"), ("flow", "f8"), ("auxiliary", "f8", (auxiliaries,))]
    count = int(np.frombuffer(content, "i4", 1, first - 4)[0])
    return Record(header, content[at:first].tobytes(), np.frombuffer(content, entry, count, first))
