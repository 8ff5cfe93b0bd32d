import xarray as xr

from plumewise.engines.external import TimedOut
from plumewise.errors import EngineError
from plumewise.jobs.artifacts import pack
from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_simulator
from plumewise.responses.backward import backward_response

with running(snakemake) as job:
    given, visit, simulator = job.given, int(job.wildcards.visit), job_simulator(job)
    simulator.check_wells_are_wet(given.sampling)
    try:
        result = pack(
            {"response": backward_response(simulator, given.reach, given.sampling, visit)}
        )
    except TimedOut:
        raise  # Forward runs would take as long.
    except EngineError as error:
        result = xr.Dataset(attrs={"fault": f"a backward run failed: {error}"})
    job.save(result)
