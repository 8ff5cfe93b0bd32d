"""How the engine runs near a posterior are divided into rounds, and how many come before."""

from typing import NamedTuple

PROBES = 8  # the runs across the priors on which grid error is first measured
MOST_TRAININGS = 5
RUNS_AN_INPUT = 15  # A surrogate is retrained only on at least this many.
TEST_SHARE, LEAST_TESTS, MOST_TESTS = 0.2, 4, 40


class Rounds(NamedTuple):
    number: int = 0
    tests: int = 0  # the runs of a round that measure the error
    training: int = 0  # the further runs that train a surrogate, in all rounds but the last

    @property
    def runs(self) -> int:
        return self.number * self.tests + max(self.number - 1, 0) * self.training


def training_rounds(budget: int, inputs: int) -> Rounds:
    """Divide a budget of runs for a surrogate that has this many inputs."""
    if budget < LEAST_TESTS:
        return Rounds()
    trainings = min(max(budget // (RUNS_AN_INPUT * inputs), 1), MOST_TRAININGS)
    tests = min(max(int(TEST_SHARE * budget / (trainings + 1)), LEAST_TESTS), MOST_TESTS)
    training = (budget - tests) // trainings - tests
    return Rounds(trainings + 1, tests, training) if training >= tests else Rounds(1, tests)
