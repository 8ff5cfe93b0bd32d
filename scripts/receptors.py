from plumewise.forecast.intervals import QUANTILES
from plumewise.forecast.receptor_cells import ReceptorCells
from plumewise.forecast.receptors import receptor_table
from plumewise.inference.summary import with_dates
from plumewise.jobs.artifacts import is_answer, unpack
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    cells = unpack(ReceptorCells, job.input.receptor_cells)
    table = receptor_table(job.input.batches, given.receptors, given.sharing, cells)
    dated = {"time": True} | dict.fromkeys(QUANTILES, table.quantity == "arrival")
    table = with_dates(table, given.units, dated)
    job.save(
        table if is_answer(job.input.posterior) else table[:0], scenario=job.wildcards.scenario
    )
