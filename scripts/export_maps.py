from pathlib import Path

from plumewise.inference.posterior import open_posterior
from plumewise.jobs.artifacts import is_answer, load, open_lazily
from plumewise.jobs.context import running
from plumewise.report.export import export_maps

with running(snakemake) as job:
    stored, folder = job.input, Path(job.output[0])
    folder.mkdir(exist_ok=True)
    if is_answer(stored.posterior):
        export_maps(
            folder,
            job.given.aquifer,
            job.given.space,
            job.given.units,
            load(stored.forecast),
            open_lazily(str(stored.fields)) if stored.fields else None,
            open_posterior(str(stored.posterior)) if stored.posterior else None,
        )
