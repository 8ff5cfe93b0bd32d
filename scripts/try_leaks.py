import numpy as np

from plumewise.inference.posterior import best_draw, open_posterior
from plumewise.inference.stopping import leak_table
from plumewise.jobs.context import running
from plumewise.jobs.inversions import job_inversion
from plumewise.jobs.simulators import job_simulator, response_k

with running(snakemake) as job:
    posterior, k = open_posterior(job.input.posterior), response_k(job)
    if "fields" in posterior:
        best = posterior["sample_stats"].lp.values.argmax()
        k = np.exp(posterior["fields"].ln_k.values[best].astype(float))
    draw = best_draw(posterior, job.given.space.priors, as_fitted=True)
    fitted = posterior["fit"].simulated.values
    job.save(leak_table(job_inversion(job), job_simulator(job), k, draw, fitted))
