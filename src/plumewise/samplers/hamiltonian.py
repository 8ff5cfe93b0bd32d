"""Hamiltonian Monte Carlo for thousands of coordinates under a standard normal prior.

The data inform few directions. A Gaussian that is narrow in those, from the averaged Gauss-Newton
Hessian, is followed exactly by rotations; only the rest of the force is integrated in steps
(Beskos et al. 2011). So the step size does not shrink as the grid grows.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from plumewise.progress import Progress

FIRST_POWER = 1e-3
BEST_ACCEPTANCE = 0.75
RETUNING_GAIN = 2  # The step grows by two thirds where every trajectory is accepted.
LONGEST_STEP, MOST_STEPS = 0.8, 60
DURATION = (1.5, 3.0)
# The informed directions turn as the field changes, so their average curvature is too stiff to move
# along. Dividing it by this changes the cost of `python -m validation.joint`, and not its answers.
SOFTENING = 9
PROBES_A_VISIT, MOST_PROBES = 2, 240
LEAST_CURVATURE = 1.0
DIVERGED = 200  # nats of energy gained, past which a trajectory is given up


class Target(Protocol):
    @property
    def glides(self) -> np.ndarray:
        """Whether trajectories move each coordinate. The others move only by `jump`."""
        ...

    def __call__(self, point: np.ndarray) -> Any:
        """Give `log_likelihood`, `allowed`, `gradient()` and `probe(rng)`, or None on failure."""
        ...

    def jump(
        self, point: np.ndarray, at: Any, power: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Make any Metropolis moves of the target's own. It returns `point` itself if it stays."""
        ...


class Trajectory(NamedTuple):
    """What is known of one trajectory, by ArviZ's names."""

    acceptance_rate: float
    diverging: bool = False
    failed: bool = False  # The model could not be run at a point on its way.


class Frame(NamedTuple):
    """The guiding Gaussian: `stiffness` times narrower than the prior along each direction."""

    directions: np.ndarray  # (direction, coordinate), orthonormal
    stiffness: np.ndarray
    centre: np.ndarray

    def scaled(self, vector: np.ndarray, power: float) -> np.ndarray:
        return vector + ((self.stiffness**power - 1) * (self.directions @ vector)) @ self.directions


@dataclass
class Walker:
    point: np.ndarray
    evaluation: Any
    gradient: np.ndarray


@dataclass
class Tuning:
    frame: Frame
    step: float = 0.3
    probes: list[np.ndarray] = field(default_factory=list)
    visited: list[np.ndarray] = field(default_factory=list)


def walker_at(target: Target, point: np.ndarray) -> Walker | None:
    evaluation = target(point)
    return Walker(point, evaluation, evaluation.gradient()) if evaluation else None


def move(
    target: Target, walker: Walker, tuning: Tuning, power: float, rng: np.random.Generator
) -> tuple[Walker, Trajectory]:
    """Make the target's own jumps and then one trajectory, on the likelihood raised to `power`."""
    if (point := target.jump(walker.point, walker.evaluation, power, rng)) is not walker.point:
        walker = walker_at(target, point) or walker
    frame, step, glides = tuning.frame, tuning.step * rng.uniform(0.6, 1.2), target.glides
    position = glides * frame.scaled(walker.point - frame.centre, 1)
    momentum = glides * rng.standard_normal(len(position))

    def energy(at: Walker) -> float:
        prior_and_motion = (at.point @ at.point + momentum @ momentum) / 2
        return prior_and_motion - power * at.evaluation.log_likelihood

    def force(at: Walker) -> np.ndarray:
        return glides * (frame.scaled(power * at.gradient - at.point, -1) + position)

    before, pushed, cos, sin = energy(walker), force(walker), np.cos(step), np.sin(step)
    for _ in range(min(int(np.ceil(rng.uniform(*DURATION) / step)), MOST_STEPS)):
        momentum += step / 2 * pushed
        position, momentum = cos * position + sin * momentum, cos * momentum - sin * position
        point = np.where(glides, frame.centre + frame.scaled(position, -1), walker.point)
        if (evaluation := target(point)) is None:
            return walker, Trajectory(0.0, failed=True)
        if evaluation.log_likelihood == -np.inf:
            return walker, Trajectory(0.0)
        reached = Walker(point, evaluation, evaluation.gradient())
        pushed = force(reached)
        momentum += step / 2 * pushed
        if not energy(reached) - before < DIVERGED:
            return walker, Trajectory(0.0, diverging=True)
    chance = float(np.exp(min(0.0, before - energy(reached))))
    accepted = rng.random() < chance and reached.evaluation.allowed
    return reached if accepted else walker, Trajectory(chance)


def warm_up(
    target: Target, walkers: list[Walker], sweeps: int, rng: np.random.Generator
) -> tuple[list[Walker], Tuning]:
    """Raise the likelihood's power to 1 over the first half, and learn the frame and step."""
    size = len(walkers[0].point)
    tuning = Tuning(Frame(np.empty((0, size)), np.empty(0), np.zeros(size)))
    progress = Progress("warm-up")
    for sweep in range(sweeps):
        progress.update(sweep, sweeps)
        power = FIRST_POWER ** max(0.0, 1 - 2 * sweep / sweeps)
        for walker in walkers:
            observe(target, walker, tuning, rng)
        if sweep % 4 == 0 and sweep < 0.85 * sweeps:
            tuning.frame = _frame(tuning, power)
        for number, walker in enumerate(walkers):
            walkers[number], (chance, *_) = move(target, walker, tuning, power, rng)
            gain = 0.4 if sweep < 0.75 * sweeps else 0.12
            tuning.step = min(tuning.step * np.exp(gain * (chance - BEST_ACCEPTANCE)), LONGEST_STEP)
    return walkers, tuning


def observe(target: Target, walker: Walker, tuning: Tuning, rng: np.random.Generator) -> None:
    """Note where a chain is, and how the likelihood curves there."""
    probes = (walker.evaluation.probe(rng) for _ in range(PROBES_A_VISIT))
    tuning.probes += [target.glides * probe for probe in probes]
    tuning.visited.append(walker.point)
    del tuning.probes[: -2 * MOST_PROBES], tuning.visited[: -2 * MOST_PROBES // PROBES_A_VISIT]


def retune(tuning: Tuning, acceptance: float) -> None:
    """Learn again from the latest trajectories, whose mean chance of acceptance is given.

    A short warm-up sees little of a wide posterior, and can leave the step several times too
    short. Chains that are retuned ever more rarely keep their limit (Chimisov et al. 2018).
    """
    tuning.frame = _frame(tuning, 1.0)
    change = np.exp(RETUNING_GAIN * (acceptance - BEST_ACCEPTANCE))
    tuning.step = min(tuning.step * change, LONGEST_STEP)


def _frame(tuning: Tuning, power: float) -> Frame:
    """Fit the guiding Gaussian to the later half of the probes and the points visited."""
    probes = np.array(tuning.probes[len(tuning.probes) // 2 :][-MOST_PROBES:])
    curvatures, mixtures = np.linalg.eigh(probes @ probes.T / len(probes))
    kept = (power * curvatures > LEAST_CURVATURE) & (curvatures > 1e-9 * curvatures.max())
    directions = mixtures[:, kept].T @ probes / np.sqrt(len(probes) * curvatures[kept])[:, None]
    curvatures = power * curvatures[kept]
    mean = np.mean(tuning.visited[len(tuning.visited) // 2 :], axis=0)
    centre = (curvatures / (1 + curvatures) * (directions @ mean)) @ directions
    return Frame(directions, np.sqrt(1 + curvatures / SOFTENING), centre)
