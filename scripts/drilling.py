from plumewise.forecast.drilling import best_places, drilling_map
from plumewise.jobs.artifacts import is_answer, stored_results
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    gain = drilling_map(
        job.input.batches,
        given.aquifer,
        given.space,
        given.settings.time,
        given.receptor,
        stored_results(job.input.resolution, given.observations),
        given.seed,
    ).where(is_answer(job.input.posterior))
    job.save(gain, job.output.map)
    best = best_places(gain.gain.values.ravel(), given.aquifer)
    job.save(best, job.output.best, scenario=job.wildcards.scenario)
