import numpy as np
import pytest

from plumewise.analysis.sensitivity import lh_oat, sobol
from plumewise.study.priors import Prior
from tests.studies import SYNTHETIC, study


def test_sobol_indices_of_the_ishigami_function():
    def ishigami(x):
        return (np.sin(x[:, 0]) * (1 + 0.1 * x[:, 2] ** 4) + 7 * np.sin(x[:, 1]) ** 2)[:, None]

    priors = dict.fromkeys("abc", Prior(-np.pi, np.pi))
    first, total = sobol(ishigami, priors, np.random.default_rng(0))
    np.testing.assert_allclose(
        [first, total], [[0.314, 0.442, 0], [0.558, 0.442, 0.244]], atol=0.02
    )


def test_relative_lh_oat_gives_the_powers_of_a_product_in_n_times_m_plus_one_runs():
    runs = []

    def product(x):
        runs.append(len(x))
        return (x[:, 0] * x[:, 1] ** 2)[:, None]

    points = np.random.default_rng(0).uniform(1, 2, (100, 3))
    found = lh_oat(product, dict.fromkeys("abc", Prior(1, 2)), points, 0.001, relative=True)
    np.testing.assert_allclose(found, [100, 200, 0], rtol=0.002)
    assert sum(runs) == 100 * 4


@pytest.mark.parametrize("origin", [0, 512_000])
def test_steps_of_the_range_do_not_depend_on_the_origin(origin):
    points = origin + np.random.default_rng(0).uniform(0, 50, (100, 1))
    priors = {"x": Prior(origin, origin + 50)}
    found = lh_oat(lambda x: np.exp((x - origin) / 100), priors, points, 0.05, relative=False)
    assert found == pytest.approx([50], rel=1e-3)


def test_a_hypercube_has_one_point_in_each_stratum():
    s = study(SYNTHETIC)
    points = s.sources.hypercube(s.aquifer, np.random.default_rng(0), 40)
    assert sorted(points[:, 0].astype(int)) == list(range(30, 70))
