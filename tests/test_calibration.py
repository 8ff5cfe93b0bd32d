"""A quick form of the calibration in docs/verification.md."""

import pytest
from scipy.stats import binomtest, kstest

from plumewise.study.schema.settings import SamplerSection
from validation.calibration import field_trial, ranks, source_trial


@pytest.mark.parametrize(
    ("trial", "name"), [(field_trial, "gaussian"), (source_trial, "source-zoned")]
)
def test_intervals_hold_the_truth_as_often_as_they_claim(trial, name):
    found = ranks(trial(name), 60, SamplerSection(steps=3000, kept=2000, max_steps=3000))
    for _, rank in found.drop(columns="converged").items():
        assert binomtest(int(rank.between(0.05, 0.95).sum()), len(rank), 0.9).pvalue > 0.002
        assert kstest(rank, "uniform").pvalue > 0.002
