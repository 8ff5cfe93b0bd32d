import pandas as pd

from plumewise.experiments.metrics import forecast_metrics
from plumewise.jobs.artifacts import by_scenario, load
from plumewise.jobs.context import running

with running(snakemake) as job:
    cells, threshold = job.given.cells, job.given.threshold
    job.save(
        pd.concat(
            forecast_metrics(scenario, load(path), threshold, cells.areas)
            for scenario, path in by_scenario(job.input).items()
        )
    )
