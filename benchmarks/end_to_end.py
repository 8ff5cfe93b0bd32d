"""`plumewise run`, from files to the report, against a script. Its MODFLOW runs are a sample."""

import shutil
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPRegressor

from benchmarks import peers
from benchmarks.forward import MF6, plume
from benchmarks.forward import peers as engines
from benchmarks.sites import forecast_site, source_site
from benchmarks.timing import CORES, Row, command_seconds, median_seconds, sized, timed
from plumewise.api import Results
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.inference.posterior import draws_of
from plumewise.study.study import Study

TRAINING_RUNS, SAMPLED_RUNS = 700, 5


def our_seconds(folder: Path) -> float:
    """The second of two runs from nothing: the first may compile."""
    for _ in range(2):
        shutil.rmtree(folder / "results", ignore_errors=True)
        seconds = command_seconds(folder, "run", "study.yaml", "--cores", CORES)
    return seconds


def our_draws(folder: Path, study: Study, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    results = Results(folder / "results" / study.name)
    draws = np.unique(draws_of(results.posterior(), study.priors), axis=0)
    return rng.choice(draws, peers.WALKERS, replace=False), results.table().ess.min()


def source_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    for times in (1, 10):
        study = source_site(folder, rng, 5 * times)
        seconds, points = (
            our_seconds(folder),
            study.space.hypercube(study.aquifer, rng, TRAINING_RUNS),
        )
        start, ess = our_draws(folder, study, rng)

        def samples(simulator: Simulator, point: np.ndarray, study: Study = study) -> np.ndarray:
            return simulator.samples(study.k, study.space.releases(point), study.sampling)

        modflow, builtin = (
            Simulator(study.aquifer, make_engine(engines()[MF6], folder)),
            Simulator(study.aquifer),
        )
        each = np.mean([timed(partial(samples, modflow, p))[0] for p in points[:SAMPLED_RUNS]])
        # The network learns from the built-in engine's runs, which are not charged.
        simulated = np.array([samples(builtin, point) for point in points])
        training, density = timed(partial(mlp_density, study, points, simulated))
        theirs = (
            TRAINING_RUNS * each / CORES
            + training
            + peers.emcee_seconds(density, start, 2000) * ess / 1000
        )
        peer = f"{TRAINING_RUNS} MODFLOW 6 runs ({SAMPLED_RUNS} timed), MLP, emcee"
        yield Row(sized("source-end-to-end", times), 100, seconds, peer, theirs)


def forecast_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    for times in (1, 10):
        study = forecast_site(folder, rng, 20, {"forecast.realizations": 2000 * times})
        seconds, (start, _) = our_seconds(folder), our_draws(folder, study, rng)

        def realization(study: Study = study, start: np.ndarray = start) -> np.ndarray:
            ln_k = peers.gstools_field(study, rng.choice(start), int(rng.integers(2**31)))
            return plume(study, np.exp(ln_k), engines()[MF6])

        theirs = study.plan.realizations * median_seconds(realization, 2 * SAMPLED_RUNS) / CORES
        theirs += peers.emcee_seconds(peers.field_density(study), start, 1000)
        peer = f"emcee, gstools and MODFLOW 6 ({2 * SAMPLED_RUNS} runs timed)"
        yield Row(sized("forecast-end-to-end", times), 50, seconds, peer, theirs)


def mlp_density(study: Study, points: np.ndarray, simulated: np.ndarray) -> peers.Density:
    """On the paper's network."""
    (low, high), scale = peers.box(study.priors), simulated.max(axis=0)
    network = MLPRegressor(
        hidden_layer_sizes=(10,) * 4, solver="lbfgs", max_iter=1000, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):
        network.fit((points - low) / (high - low), simulated / scale)

    def density(points: np.ndarray) -> np.ndarray:
        made = network.predict((points - low) / (high - low)) * scale
        return peers.gaussian_fit(
            made, study.results, ((low < points) & (points < high)).all(axis=1)
        )

    return density
