from plumewise.errors import EngineError
from plumewise.jobs.artifacts import load
from plumewise.jobs.context import running
from plumewise.jobs.responses import stored_response
from plumewise.jobs.simulators import job_simulator
from plumewise.progress import logger
from plumewise.responses.backward import disagreement
from plumewise.storage import whole_file

with running(snakemake) as job:
    given, tables = job.given, job.input.tables
    faults = [fault for path in tables if (fault := load(path).attrs.get("fault"))]
    if faults:
        fault = faults[0]
    else:
        table, rng = stored_response(tables[0])[0], job.rng("route")
        fault = disagreement(job_simulator(job), table, given.space, given.sampling, rng)
    if fault and given.obstacle:
        raise EngineError(f"{fault} No other route is open: {given.obstacle}.")
    if fault:
        logger.info("Forward runs are taken instead, as %s", fault)
    with whole_file(job.output[0]) as scratch:
        scratch.write_text(fault or "", "utf-8")
