import numpy as np
import pytest

from plumewise.experiments.sensitivity import lh_oat, possible_quantiles, sobol
from plumewise.parameters.priors import Prior
from tests.studies import SYNTHETIC, study


def test_sobol_indices_of_the_ishigami_function():
    def ishigami(x):
        return (np.sin(x[:, 0]) * (1 + 0.1 * x[:, 2] ** 4) + 7 * np.sin(x[:, 1]) ** 2)[:, None]

    first, total = sobol(lambda cube: ishigami(np.pi * (2 * cube - 1)), 3, np.random.default_rng(0))
    np.testing.assert_allclose(
        [first, total], [[0.314, 0.442, 0], [0.558, 0.442, 0.244]], atol=0.02
    )


def test_a_response_to_the_rate_alone_owes_nothing_to_a_polygon_or_to_the_order_of_times():
    source = {"name": "tank", "within": [[30, 30], [90, 30], [30, 90]]}
    source |= {"start": {"uniform": [0, 80]}, "end": {"uniform": [40, 90]}}
    s, rng = (
        study({"sources.0": source | {"mass_rate": {"uniform": [1, 2]}}}),
        np.random.default_rng(0),
    )
    plain = s.space.draw(s.aquifer, rng, 20_000)
    from_cube = possible_quantiles(s.space, s.aquifer, plain[0])
    indices = sobol(lambda cube: from_cube(cube)[:, 4:], 5, rng)
    np.testing.assert_allclose(indices, [[0, 0, 0, 0, 1]] * 2, atol=0.01)
    mapped = from_cube(rng.random((20_000, 5)))
    assert s.space.possible(mapped, s.aquifer).all()
    np.testing.assert_allclose(mapped.mean(axis=0), plain.mean(axis=0), rtol=0.015)
    np.testing.assert_allclose(np.corrcoef(mapped.T), np.corrcoef(plain.T), atol=0.03)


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
    points = s.space.hypercube(s.aquifer, np.random.default_rng(0), 40)
    assert sorted(points[:, 0].astype(int)) == list(range(30, 70))
