"""A quick form of the calibration in docs/verification.md."""

import pytest
from scipy.stats import binomtest, kstest

from plumewise.samplers.settings import SamplerSettings
from validation.calibration import field_trial, ranks, source_trial


@pytest.mark.parametrize(
    ("trial", "name", "width"),
    [(field_trial, "gaussian", 0.85), (source_trial, "source-zoned", 1 / 3)],
)
def test_intervals_hold_the_truth_as_often_as_they_claim(trial, name, width):
    found = ranks(trial(name), 60, SamplerSettings(steps=3000, kept=2000, max_steps=3000))
    assert found.pop("width").median() < width
    for _, rank in found.drop(columns="converged").items():
        assert binomtest(int(rank.between(0.05, 0.95).sum()), len(rank), 0.9).pvalue > 0.002
        assert kstest(rank, "uniform").pvalue > 0.002
