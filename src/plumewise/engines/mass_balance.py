"""Holding another program's transport run to the mass that the study released."""

from dataclasses import dataclass

import numpy as np

from plumewise.errors import EngineError

TOLERANCE = 0.01  # the discrepancy that MODFLOW's users commonly accept
NEGLIGIBLE = 1e-3  # of the whole run's mass: early amounts below it are compared with it instead


class Unbalanced(EngineError):
    """A run that ended normally, and lost or made mass."""


@dataclass(frozen=True)
class Budget:
    """What a program says of its run: masses since the start, at each time that it saved."""

    loaded: np.ndarray  # from the study's sources
    gained: np.ndarray  # from anything else
    lost: np.ndarray  # to boundaries and decay
    stored: np.ndarray
    corrected: np.ndarray  # gained by making up for water that the flow model does not balance
    own: np.ndarray | float = 0.0  # the size of any solute that was there from the start

    def check(self, released: np.ndarray) -> None:
        """Stop unless the program took what was released, and accounts for all of it."""
        _compare(
            self.loaded - released,
            released,
            "what the model took in differs from what was released",
            "A source may lie in a cell that is dry, inactive or held at a concentration.",
        )
        _compare(
            self.stored + self.lost - self.gained - self.loaded - self.corrected,
            self._size(released),
            "what is stored and has left differs from what came in",
            "The transport solver stops too soon, or its steps are too long: tighten its closure, "
            "or shorten `engine.time_step`.",
        )
        _compare(
            self.corrected,
            self._size(released),
            "the flow model's own imbalance changes the mass",
            "The flow solver stops too soon: tighten its closure.",
        )

    def check_plume(self, released: np.ndarray, masses: np.ndarray, elastic: float = 0.0) -> None:
        """Stop unless the results, as `masses` by time and cell, hold all that has not left.

        `elastic` is the share of its water that a cell trades with specific storage. That water
        takes its solute along, out of the cell's own volume.
        """
        excess = masses.sum(axis=1) + self.lost - self.gained - self.loaded - self.corrected
        _compare(
            np.sign(excess) * (np.abs(excess) - elastic * self._size(released)).clip(0),
            self._size(released),
            "the mass in the plume differs from what was released and has not left",
            "The aquifer may run dry to its base where it holds solute.",
        )
        if (-masses.clip(max=0).sum(axis=1) > self._size(released)[-1] / 2).any():
            raise EngineError("The transport solution is unstable: much of the plume is negative.")

    def _size(self, released: np.ndarray) -> np.ndarray:
        return released + self.gained + self.own


def _compare(excess: np.ndarray, size: np.ndarray, fault: str, mend: str) -> None:
    shares = excess / size.clip(NEGLIGIBLE * size.max() or np.inf)
    worst = shares[np.abs(shares).argmax()]
    if not abs(worst) <= TOLERANCE:
        raise Unbalanced(f"The run fails its mass balance: {fault} by {worst:+.1%}. {mend}")
