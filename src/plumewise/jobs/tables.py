"""The study's tables that are made from stored results, each over all scenarios."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from plumewise.experiments.metrics import forecast_metrics
from plumewise.forecast import released
from plumewise.forecast.intervals import QUANTILES
from plumewise.forecast.plume import plume_table
from plumewise.forecast.receptor_cells import ReceptorCells
from plumewise.forecast.receptors import receptor_table
from plumewise.inference.posterior import draws_of, open_posterior
from plumewise.inference.summary import summarise, with_dates
from plumewise.inference.trends import trend_table
from plumewise.jobs.artifacts import by_scenario, is_answer, load, load_table, unpack
from plumewise.jobs.context import Job

TIMES = "arrival", "peak_time"  # the receptors' quantities that are times


def study_table(job: Job) -> pd.DataFrame:
    return MAKERS.get(job.wildcards.table, _joined)(job)


def _joined(job: Job) -> pd.DataFrame:
    return pd.concat(map(load_table, job.input.parts))


def _summary(job: Job) -> pd.DataFrame:
    given, paths = job.given, by_scenario(job.input.posteriors)
    posteriors = {name: open_posterior(path) for name, path in paths.items()}
    return summarise(posteriors, given.parameters, given.units, given.truth)


def _metrics(job: Job) -> pd.DataFrame:
    given = job.given
    return pd.concat(
        forecast_metrics(scenario, load(path), given.threshold, given.aquifer.cells.plan.areas)
        for scenario, path in by_scenario(job.input.parts).items()
    )


def _for_scenarios(make: Callable[[Job, str], pd.DataFrame]) -> Callable[[Job], pd.DataFrame]:
    """A scenario whose chains did not converge gets no rows."""

    def tables(job: Job) -> Iterator[pd.DataFrame]:
        posteriors = by_scenario(job.input.posteriors)
        for scenario in job.given.spaces:
            table = make(job, scenario)
            table.insert(0, "scenario", scenario)
            yield table if is_answer(posteriors.get(scenario)) else table[:0]

    return lambda job: pd.concat(tables(job))


def _batches(job: Job, scenario: str) -> list:
    return [path for path in job.input.parts if path.split("/")[-3] == scenario]


def _plume(job: Job, scenario: str) -> pd.DataFrame:
    given, batches = job.given, _batches(job, scenario)
    table = plume_table(batches, given.aquifer, given.units, given.receptors, given.threshold)
    return with_dates(table, given.units, {"time": True})


def _part(job: Job, scenario: str) -> Any:
    table = load_table(by_scenario(job.input.parts)[scenario])
    assert table is not None
    return with_dates(table, job.given.units, {"time": True} if "time" in table else {})


def _trends(job: Job) -> pd.DataFrame:
    unit = job.given.units.spelt("{concentration}/{time}")
    return trend_table(*job.given.samples).assign(unit=unit)


def _receptors(job: Job, scenario: str) -> pd.DataFrame:
    given, cells = job.given, unpack(ReceptorCells, by_scenario(job.input.cells).get(scenario))
    table = receptor_table(_batches(job, scenario), given.receptors, given.sharing, cells)
    dated = {"time": True} | dict.fromkeys(QUANTILES, table.quantity.isin(TIMES))
    return with_dates(table, given.units, dated)


def _source_draws(job: Job, scenario: str) -> Any:
    space = job.given.spaces[scenario]
    if job.given.has_samples:
        return draws_of(open_posterior(by_scenario(job.input.posteriors)[scenario]), space.priors)
    return space.draw(job.given.aquifer, job.rng(scenario, "mass"), released.MOST_DRAWS)


def _mass(job: Job, scenario: str) -> pd.DataFrame:
    given = job.given
    table = released.released_mass(given.spaces[scenario], _source_draws(job, scenario), given.time)
    return with_dates(table.assign(unit=given.units.mass), given.units, {"time": True})


def _history(job: Job, scenario: str) -> pd.DataFrame:
    table = released.rate_histories(job.given.spaces[scenario], _source_draws(job, scenario))
    return with_dates(table, job.given.units, {"start": True, "end": True})


MAKERS: dict[str, Callable[[Job], pd.DataFrame]] = {
    "summary": _summary,
    "metrics": _metrics,
    "receptors": _for_scenarios(_receptors),
    "plume": _for_scenarios(_plume),
    "hindcast": _for_scenarios(_part),
    "leaks": _for_scenarios(_part),
    "trends": _trends,
    "mass": _for_scenarios(_mass),
    "history": _for_scenarios(_history),
}
