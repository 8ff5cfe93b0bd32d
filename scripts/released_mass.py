from plumewise.forecast.mass import MOST_DRAWS, released_mass
from plumewise.inference.summary import with_dates
from plumewise.jobs.artifacts import is_answer, stored_draws
from plumewise.jobs.context import running

with running(snakemake) as job:
    given, scenario = job.given, job.wildcards.scenario
    draws = stored_draws(job.input.posterior, given.sources.priors, as_fitted=False)
    if draws is None:
        draws = given.sources.draw(given.aquifer, job.rng(scenario, "mass"), MOST_DRAWS)
    table = released_mass(given.sources, draws, given.time).assign(unit=given.units.mass)
    table = with_dates(table, given.units, {"time": True})
    job.save(table if is_answer(job.input.posterior) else table[:0], scenario=scenario)
