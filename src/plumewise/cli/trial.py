"""Trying a user's model for `plumewise check`: its flow, and its transport for a few seconds."""

import tempfile
from pathlib import Path

import numpy as np

from plumewise.engines.external import TimedOut
from plumewise.engines.own.preparation import prepare
from plumewise.engines.own.simulator import OwnSimulator
from plumewise.errors import EngineError
from plumewise.jobs import route
from plumewise.jobs.division import watch
from plumewise.jobs.resources import SECONDS_A_CELL_STEP
from plumewise.storage import failed_runs
from plumewise.study.plan import run_counts
from plumewise.study.study import Study

TRIAL_SECONDS, LEAST_TRIED_STEPS = 3, 5
START_SECONDS = 0.1  # of each run


def try_own_model(study: Study) -> tuple[Study, np.ndarray, str]:
    """Give the study on the route that it can take, its heads, and how long its runs will last."""
    failures, own = failed_runs(study.name), study.aquifer.own
    seconds_a_step = SECONDS_A_CELL_STEP * own.cells.active.sum()
    with tempfile.TemporaryDirectory(prefix="plumewise-") as folder:
        prepare(study.aquifer, study.engine, Path(folder), failures)
        simulator = OwnSimulator(study.aquifer, study.engine, Path(folder), failures)
        if watched := watch(study):
            simulator.check_receptors_are_wet(simulator.with_pump_shares(watched))
        if study.sampling:
            simulator.check_wells_are_wet(study.sampling)
        releases = study.reference_releases()
        edges = simulator.step_times(releases)
        tried = edges[: 1 + max(int(TRIAL_SECONDS / seconds_a_step), LEAST_TRIED_STEPS)]
        try:
            simulator.maps(own.k, releases, tried[-1:])
            if own.transport_name and len(tried) < len(edges):
                simulator.validate(releases)
        except EngineError as error:
            raise EngineError(f"the model's transport cannot be run. {error}") from None
        if study.plan.backward_runs:
            study = _try_backward(study, simulator, float(np.ptp(tried)))
        head = np.where(simulator.weights.wet.ravel(), simulator.state["head"], np.nan)
    steps = len(edges) - 1
    each = START_SECONDS + seconds_a_step * steps
    each += float(simulator.state["seconds"]) * bool(own.coupled or study.field)
    minutes = each * sum(run_counts(study, study.plan).values()) / 60
    total = f"{minutes / 60:.1f} hours" if minutes > 120 else f"{max(minutes, 1):.0f} min"
    return study, head, f"about {total} on one core, in runs of {steps:,} time steps"


def _try_backward(study: Study, simulator: OwnSimulator, duration: float) -> Study:
    assert study.sampling
    latest = study.sampling.time.argmax()
    point, time = study.sampling.points[study.sampling.well[latest]], study.sampling.time[latest]
    try:
        simulator.step_response(point, time, np.empty(0, int), np.array([duration]))
    except TimedOut:
        raise
    except EngineError as error:
        fault = f"a backward run failed: {error}"
        if obstacle := route.obstacle_to_forward_route(study):
            raise EngineError(f"{fault} No other route is open: {obstacle}.") from None
        return study.on_forward_route(fault)
    return study
