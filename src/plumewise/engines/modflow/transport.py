"""One run of MODFLOW 6 transport, whose results are identified by their times."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plumewise.engines.external import run_program
from plumewise.engines.mass_balance import Budget
from plumewise.engines.mf6_install import find_mf6
from plumewise.engines.modflow import inputs
from plumewise.engines.modflow.linking import Link
from plumewise.engines.modflow.results import HUGE, read_layers
from plumewise.engines.steps import Periods
from plumewise.errors import EngineError
from plumewise.site.modflow.arrays import Shape
from plumewise.site.modflow.syntax import number


class Plume(NamedTuple):
    seen: np.ndarray  # (step, watched cell)
    maps: np.ndarray  # (saved period, cell)
    budget: Budget  # at the end of each saved period


def run_mf6(folder: Path, timeout: float, *flags: str) -> None:
    run_program([find_mf6(), *flags], folder, timeout, "normal termination")


@dataclass(frozen=True)
class TransportRun:
    """Times, rates and results are in the study's units."""

    shape: Shape
    periods: Periods
    loaded: np.ndarray  # cells
    rates: np.ndarray  # (period, loaded cell)
    watched: np.ndarray  # cells
    saved: np.ndarray  # periods, ascending and with the last among them
    scale: float  # MODFLOW's concentrations are in this unit.
    length: float = 1.0  # the model's units, in the study's
    time: float = 1.0
    time_unit: str = ""
    has_own_solute: bool = False

    @property
    def saved_times(self) -> np.ndarray:
        return self.periods.edges[self.saved + 1]

    @property
    def is_saved(self) -> np.ndarray:
        return np.isin(np.arange(len(self.periods.steps)), self.saved)

    def write(self, folder: Path) -> None:
        periods = self.periods
        table = np.c_[periods.lengths / self.time, periods.steps, np.ones(len(periods.steps))]
        inputs.write_timing(folder, table, self.time_unit)
        rates = self.rates * self.time / self.length**3 / self.scale
        inputs.write_list(folder / "run.src", self.shape, self.loaded, rates)
        inputs.write_output(folder, self.shape, self.watched, self.is_saved)

    def solve(self, folder: Path, timeout: float) -> Plume:
        self.write(folder)
        run_mf6(folder, timeout)
        ends = self.periods.step_edges[1:]
        seen = np.empty((len(ends), 0))
        if count := len(self.watched):
            # The values follow a header of names: for each step, its time and then the cells'.
            content = (folder / "run.bsv").read_bytes()[-8 * len(ends) * (count + 1) :]
            table = np.frombuffer(content).reshape(-1, count + 1)
            self._expect(table[:, 0], ends)
            seen = table[:, 1:]
        layers = read_layers(folder / "run.ucn", self.shape)
        self._expect(layers["time"][:, 0], self.saved_times)
        maps = layers["values"].reshape(len(layers), -1)
        seen, maps = (self.scale * np.where(np.abs(c) > HUGE, 0, c) for c in (seen, maps))
        return Plume(seen, maps, self._budget(folder / "run.csv"))

    def check_plume(self, plume: Plume, link: Link, released: np.ndarray) -> None:
        """Stop unless the saved concentrations hold the mass that they should."""
        holding = np.array([link.holding(time) for time in self.saved_times])
        masses = plume.maps * holding * self.length**3
        # Cells that the plume has hardly reached say nothing of what storage takes from it.
        reached = np.union1d(np.nonzero(plume.maps > 1e-6 * self.scale)[1], self.loaded)
        reached = reached[holding[:, reached].max(axis=0) > 0]
        elastic = (link.elastic_volumes[reached] / holding.max(axis=0)[reached]).max(initial=0)
        plume.budget.check_plume(released, masses, elastic)

    def _expect(self, found: np.ndarray, wanted: np.ndarray) -> None:
        elapsed = (wanted - self.periods.edges[0]) / self.time
        if found.shape != elapsed.shape or not np.allclose(found, elapsed, rtol=1e-8, atol=0):
            raise EngineError("MODFLOW saved its results at other times than it was asked to.")

    def _budget(self, path: Path) -> Budget:
        names = path.read_text("latin-1").partition("\n")[0].strip().upper().split(",")
        rates = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2, converters=number)
        self._expect(rates[:, 0], self.periods.step_edges[1:])
        lengths = np.diff(self.periods.step_edges) / self.time
        masses = (rates * lengths[:, None]).cumsum(axis=0) * self.scale * self.length**3
        masses = masses[self.periods.steps.cumsum()[self.saved] - 1]

        def total(ending: str, *parts: str) -> np.ndarray:
            chosen = [name.endswith(ending) and any(p in name for p in parts) for name in names]
            return masses[:, chosen].sum(axis=1)

        apart = ("(PLUMEWISE)", "STORAGE-", "FLOW-CORRECTION")
        return Budget(
            loaded=total("_IN", apart[0]) - total("_OUT", apart[0]),
            gained=total("_IN", "TOTAL") - total("_IN", *apart),
            lost=total("_OUT", "TOTAL") - total("_OUT", *apart),
            stored=total("_OUT", apart[1]) - total("_IN", apart[1]),
            corrected=total("_IN", apart[2]) - total("_OUT", apart[2]),
            own=total("_IN", apart[1]) * self.has_own_solute,
        )


def as_adjoint(budget: Budget) -> Budget:
    """In a backward run, the correction for unbalanced water is a term of the equation."""
    return replace(budget, lost=budget.lost - budget.corrected, corrected=0 * budget.corrected)
