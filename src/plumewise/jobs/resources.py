"""Memory and run time that each rule asks a cluster for, from the size of its problem.

Rates are about three times what one core of a current machine needs. A retry doubles both.
"""

import math
from collections.abc import Callable

import numpy as np

from plumewise.engines.steps import LEAST_TRANSIENT_STEPS, MOST_STEPS, RESTART_STEPS
from plumewise.jobs import division
from plumewise.study.plan import Route
from plumewise.study.study import Study

IMPORTS_MB, START_MINUTES = 800, 5  # The start may have to compile.
BYTES_A_SOLVED_CELL = 1500
TABLE_LAGS = 512
SECONDS_A_CELL_STEP = 8e-6  # of MODFLOW 6 transport, measured on 3,000 and on 27,000 cells

Need = tuple[float, float]  # bytes and seconds


def request(kind: str, study: Study, attempt: int) -> tuple[int, int]:
    """Give the megabytes and the minutes that a job asks for."""
    size, seconds = NEEDS[kind](study)
    more = 2 ** (attempt - 1)
    return more * math.ceil(IMPORTS_MB + size / 1e6), more * math.ceil(START_MINUTES + seconds / 60)


def most_steps(study: Study) -> float:
    """Bound the time steps of one MODFLOW run, before its flow is known. Those of flow count."""
    model, changes = study.aquifer.model, 2 * len(study.space.owners)
    if model:
        duration = float(np.ptp(model.span))
        given = 2 * model.flow_periods[:, 1].sum() + model.periods[:, 1].sum()
    else:
        last = max([*study.key_times, *(study.sampling.time if study.sampling else [])], default=0)
        first = min(
            [study.first_release, *(each.start for each in study.aquifer.hydraulics.periods[1:])]
        )
        duration = max(last - first, 0)
        given = 2 * LEAST_TRANSIENT_STEPS * len(study.aquifer.hydraulics.periods)
    time_step = study.engine.time_step
    graded = duration / time_step + changes * RESTART_STEPS if time_step else MOST_STEPS
    # Flow that the study itself makes transient is solved in every step too.
    solves = 1 + (model.coupled if model else not study.aquifer.flow.steady)
    return solves * (max(graded, changes * RESTART_STEPS) + given + len(study.key_times))


def _runs(study: Study, count: int, engine: str | None) -> Need:
    # Without `refine`, room is left for one refinement.
    cells = division.solved_cells(study) * (1 if study.aquifer.refine else 4)
    seconds = cells**1.5 * (1e-7 if engine == "builtin" else 3e-5)
    if engine != "builtin":
        seconds += 3 * SECONDS_A_CELL_STEP * cells * most_steps(study)
    maps = 32 * count * study.aquifer.cells.size * (len(study.key_times) + 3)
    return cells * BYTES_A_SOLVED_CELL + maps, count * seconds


def _table(study: Study) -> Need:
    wells = len(study.sampling.wells) if study.sampling else 0
    grid, spans = study.aquifer.grid, study.space.spans()[:, :2]
    cells = ((spans[..., 1] - spans[..., 0]) / (grid.dx, grid.dy) + 2).prod(axis=1).sum()
    size, seconds = _runs(study, 1, "builtin")
    return size + 8 * wells * cells * TABLE_LAGS, wells * seconds


def _chains(study: Study, repeats: int = 1) -> Need:
    settings = study.file.sampler
    draws = (settings.steps or 50_000) * settings.chains
    size = 100 * draws * len(study.priors)
    if study.sampling:
        terms = len(study.sampling.time) * len(study.space.sources)
        return size + _table(study)[0], repeats * 3 * draws * (2e-5 + 1e-7 * terms)
    measured = len(study.measurements.ln_k) if study.measurements else 0
    return size + 40 * measured**2, 1e-5 * draws + 3e-9 * measured**3


def _joint(study: Study) -> Need:
    cells = division.solved_cells(study)
    return cells * (40 * cells**0.5 + 16 * division.joint_cap(study)) * 4, 1e5 * 2e-7 * cells**1.5


def _training(study: Study) -> Need:
    runs = study.plan.training + study.plan.testing
    samples = len(study.sampling.time) if study.sampling else 0
    return 100 * runs * (runs + samples), 2e-4 * runs**2


def _reduction(study: Study) -> Need:
    values = study.aquifer.cells.size * (len(study.key_times) + 1)
    return 2e8 + 300 * values, 1e-6 * values * study.plan.realizations + 10 * len(study.scenarios)


def _repeats(study: Study) -> int:
    return 3 * study.file.synthetic.noise_draws if study.file.synthetic else 1


NEEDS: dict[str, Callable[[Study], Need]] = {
    "small": lambda study: (0, 0),
    "runs": lambda study: _runs(study, 6, study.file.cross_check or study.engine.name),
    "ensemble": lambda study: _runs(
        study, division.batch_size(study) * (1 + len(study.sharing_sources)), study.engine.name
    ),
    "design": lambda study: _runs(study, division.design_batch_size(study), study.engine.name),
    "fields": lambda study: _runs(study, division.batch_size(study), "builtin"),
    "resolution": lambda study: _runs(study, 120, study.engine.name),
    "joint": _joint,
    "improving": lambda study: tuple(
        np.add(
            _runs(study, study.plan.rounds.runs + 40, study.engine.name),
            _chains(study, 3),
        )
    ),
    "table": _table,
    "training": _training,
    "chains": _chains,
    "refit": lambda study: (_joint if study.plan.route == Route.JOINT else _chains)(study),
    "repeated chains": lambda study: _chains(study, _repeats(study)),
    "reduction": _reduction,
}
