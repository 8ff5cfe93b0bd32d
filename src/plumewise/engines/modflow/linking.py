"""Saved flow, written anew for one transport run: on its periods, and so that mass is kept.

MODFLOW 6 takes a cell's last volume of water to be its present one plus what the flow model drew
from storage. That makes solute where a water table rises, and loses it where one falls, unless the
specific yield equals the porosity. So the yield is replaced by the flow

    (capacity * volume * fall in saturation / time) / (1 + bulk density * Kd)

with which the old mass is exactly what the cell held. The divisor is there because MODFLOW applies
the same flow to the sorbed mass. The water that this adds or removes is clean. A cell that has lost
half of its water passes that share on to the cell beneath instead, and so is empty when it dries.

Evapotranspiration leaves solute behind simply by being left out: its water then goes as clean.

A backward run is the adjoint of that scheme. Its flows are reversed, it has no storage flows, and
MODFLOW's correction for unbalanced water gives each cell the diagonal of the forward run.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from plumewise.engines.modflow import results
from plumewise.engines.modflow.results import Record, SavedFlow
from plumewise.engines.steps import Periods

EVAPOTRANSPIRATION = ("EVT", "EVTA", "UZF-GWET")
DRAINED = 0.5  # of a cell's highest saturation. In place, its concentration can at most double.
STILL = 1e-7  # A smaller change of saturation is the flow solver's round-off.


@dataclass(frozen=True)
class Link:
    flow: SavedFlow
    start: float  # of the flow model, in the time of the periods
    time: float  # the flow model's unit, likewise
    volumes: np.ndarray  # by cell, in the flow model's unit
    porosity: np.ndarray | float
    sorbed: np.ndarray | float
    conserves: bool = True  # If not, storage stays as the flow model saved it.
    evaporating: tuple[str, ...] = ()
    first_saturation: np.ndarray | None = None  # before the first step

    @cached_property
    def edges(self) -> np.ndarray:
        """The edges of the flow's steps, in the time of the periods."""
        return self.start + self.time * np.r_[0, self.flow.times]

    def steps_at(self, times: np.ndarray) -> np.ndarray:
        return self.flow.step_at((times - self.start) / self.time)

    @cached_property
    def stores(self) -> np.ndarray:
        """Whether each flow step is transient. In a steady one, the water table jumps."""
        texts, steps = (results.ELASTIC, results.YIELD), range(len(self.flow.times))
        return np.array([any(self.flow.term(n, text).any() for text in texts) for n in steps])

    @cached_property
    def moves(self) -> np.ndarray:
        """Whether the water table moves in each flow step."""
        changes = (self._before(n) - self.flow.saturation(n) for n in range(len(self.flow.times)))
        return np.array([self.conserves and np.abs(change).max() > STILL for change in changes])

    @cached_property
    def highest_saturation(self) -> np.ndarray:
        highest = self._before(0)
        for step in range(len(self.flow.times)):
            highest = np.maximum(highest, self.flow.saturation(step))
        return highest

    @cached_property
    def elastic_volumes(self) -> np.ndarray:
        """The water that each cell trades with specific storage over the whole flow."""
        flows = (np.abs(self.flow.term(n, results.ELASTIC)) for n in range(len(self.flow.times)))
        lengths = np.diff(self.edges) / self.time
        return sum((flow * length for flow, length in zip(flows, lengths)), 0 * self.volumes)

    def holding(self, time: float) -> np.ndarray:
        """Give each cell's mass at unit concentration."""
        saturation = self._saturation(int(self.steps_at(np.array(time))), time)
        return (self.porosity + self.sorbed) * self.volumes * saturation

    def fitted(self, periods: Periods) -> Periods:
        """Split periods until each has one flow and one saturation. No step may span two flows."""
        edges = periods.step_edges
        flow = self.steps_at((edges[:-1] + edges[1:]) / 2)
        first = np.r_[True, np.diff(flow) > 0]
        second = np.r_[False, first[:-1]]
        return periods.split(first | (self.moves[flow] & (self.stores[flow] | second)))

    def write(self, folder: Path, periods: Periods, backward: bool = False) -> None:
        """Write the heads and the budget of each period, or in steady flow of the first."""
        changes = len(self.flow.times) > 1 or self.moves[0]
        order = np.arange(len(periods.steps) if changes else 1)
        steps = self.steps_at(periods.middles)
        with (folder / "flow.hds").open("wb") as heads, (folder / "flow.cbc").open("wb") as budget:
            for number, period in enumerate(order[::-1] if backward else order, 1):
                begin, end = periods.edges[period : period + 2]
                layers, records = self._period(int(steps[period]), begin, end, backward)
                heads.write(_renumbered(layers, number))
                for record in records:
                    budget.write(_renumbered(record.header, number) + record.labels)
                    budget.write(record.data.tobytes())

    def _before(self, step: int) -> np.ndarray:
        if step == 0 and self.first_saturation is not None and self.stores[0]:
            return self.first_saturation
        return self.flow.saturation(max(step - 1, 0))

    def _saturation(self, step: int, time: float) -> np.ndarray:
        after = self.flow.saturation(step)
        if not self.moves[step]:
            return after
        begin, end = self.edges[step : step + 2]
        left = np.clip((end - time) / (end - begin), 0, 1) if end > begin else 0.0
        # The edges of periods and of flow steps differ by round-off.
        left = round(left, 8) if self.stores[step] else float(left > 1 - 1e-8)
        return after + left * (self._before(step) - after)

    def _period(
        self, step: int, begin: float, end: float, backward: bool
    ) -> tuple[np.ndarray, list[Record]]:
        layers = np.array(self.flow.heads[step])
        records = [record._replace(data=record.data.copy()) for record in self.flow.budget[step]]
        data = {record.text: record.data for record in records}
        for record in records:
            if record.text in EVAPOTRANSPIRATION and record.package in self.evaporating:
                record.data["flow"] = 0
        # MODFLOW 6.7 mirrors the dispersion of water that flows south. The opposite flow has the
        # same tensor.
        discharge = data[results.DISCHARGE]["auxiliary"]
        discharge[discharge[:, 1] < 0] *= -1

        released = np.zeros(self.flow.size)
        if self.moves[step]:
            old, new = self._saturation(step, begin), self._saturation(step, end)
            holding = (self.porosity + self.sorbed) * self.volumes
            released = holding * (old - new) * self.time / (end - begin)
            surplus = released - self.flow.term(step, results.YIELD)
            stranded = self._pass_down(data[results.FACES], surplus, old, new)
            released = np.where(stranded, 0, released)
            entries = data[results.SATURATION]
            entries["auxiliary"][:, 0] = new[entries["cell"] - 1]
            drying = (old > 0) & (np.abs(layers["values"].ravel()) > results.HUGE)
            layers["values"][drying.reshape(len(layers), -1)] = 0  # Any head keeps a cell active.
        if backward:
            return layers, self._reversed(records, step)
        if self.conserves:
            records = [record for record in records if record.text != results.YIELD]
            header = records[0].header.copy()
            header["text"] = results.YIELD.rjust(16)
            header["sizes"] = (self.flow.size, 1, -1)
            header["method"] = results.ARRAY_METHOD
            records.append(Record(header, b"", released / (1 + self.sorbed)))
        return layers, records

    @cached_property
    def _floors(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Find each layer's faces to the cells beneath, as seen from above and from below."""
        cell, other = self.flow.faces
        plan = self.flow.size // self.flow.shape[0]
        upright = (other - cell) % plan == 0
        down, up = (np.flatnonzero(upright & side) for side in (other > cell, other < cell))
        up = up[np.argsort(other[up])]
        layers = (cell[down] // plan == layer for layer in range(self.flow.shape[0] - 1))
        return [(down[chosen], up[chosen]) for chosen in layers]

    def _pass_down(
        self, faces: np.ndarray, surplus: np.ndarray, old: np.ndarray, new: np.ndarray
    ) -> np.ndarray:
        """Add the surplus of draining cells to `faces`. Returns those that dry with no way out."""
        cell, other = self.flow.faces
        draining = (new < old) & (new < DRAINED * self.highest_saturation)
        stranded = draining & (new == 0)
        for down, up in self._floors:
            passing = draining[cell[down]] & ((old + new)[other[down]] > 0)
            down, up = down[passing], up[passing]
            flows = surplus[cell[down]].clip(0)
            faces[down] -= flows
            faces[up] += flows
            surplus[other[down]] += flows
            stranded[cell[down]] = False
        return stranded

    def _reversed(self, records: list[Record], step: int) -> list[Record]:
        cell, other = self.flow.faces
        (faces,) = (record.data for record in records if record.text == results.FACES)
        own = cell == other
        inflow = np.bincount(cell[~own], faces[~own], self.flow.size)
        inflow += self.flow.term(step, results.ELASTIC)
        for record in (record for record in records if record.is_boundary):
            inflow += self.flow.summed(record.data, record.data["flow"])
            record.data["flow"] *= -1
        faces[~own] *= -1
        faces[own] -= inflow[cell[own]]
        return [each for each in records if each.text not in (results.ELASTIC, results.YIELD)]


def _renumbered(headers: np.ndarray, period: int) -> bytes:
    """Mark records as a period's only step, which MODFLOW then uses for all of its steps."""
    headers = headers.copy()
    headers["step"] = 1
    headers["period"] = period
    return headers.tobytes()
