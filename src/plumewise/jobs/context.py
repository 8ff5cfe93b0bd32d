"""What surrounds every script: its log, its errors in one message, and saving its results."""

import logging
import platform
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from threadpoolctl import threadpool_info

import plumewise
from plumewise.errors import PlumewiseError
from plumewise.jobs.lifetime import check_still_wanted, end_with_run
from plumewise.progress import logger
from plumewise.samplers.checkpoint import Checkpoint
from plumewise.seeds import generator
from plumewise.storage import failed_runs, whole_file, write_csv

RSS_UNITS_A_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10
LIBRARIES = ("numpy", "scipy", "numba", "gstools", "flopy", "sklearn", "emcee", "xarray")


class Job:
    """`given` holds the slice of the study that the rule declared, and nothing else of it."""

    def __init__(self, snakemake: Any) -> None:
        self.input, self.output = snakemake.input, snakemake.output
        self.given, self.wildcards = snakemake.params.given, snakemake.wildcards
        self.fingerprint = snakemake.params.fingerprint
        self.failures = failed_runs(self.wildcards.study)

    def rng(self, *labels: str | int) -> np.random.Generator:
        return generator(self.given.seed, *labels)

    @contextmanager
    def checkpoint(self) -> Iterator[Checkpoint]:
        """Valid for this job on these very inputs, and removed once the job is done."""
        key = repr([self.fingerprint, *(Path(path).stat().st_mtime_ns for path in self.input)])
        path = Path(self.output[0]).with_suffix(".checkpoint.npz")
        yield Checkpoint(path, key)
        path.unlink(missing_ok=True)

    def provenance(self) -> dict[str, Any]:
        loaded = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
        versions = {"plumewise": plumewise.__version__, "python": platform.python_version()}
        return {
            "study": self.wildcards.study,
            "seed": str(self.given.seed),
            "fingerprint": self.fingerprint,
            "versions": ", ".join(" ".join(pair) for pair in (versions | loaded).items()),
        }

    def save(
        self, result: xr.Dataset | xr.DataTree | pd.DataFrame, path: str = "", **labels: str
    ) -> None:
        """`labels` become the first columns of a table."""
        with whole_file(path or self.output[0]) as scratch:
            if isinstance(result, pd.DataFrame):
                result = result.assign(**labels)[[*labels, *result.columns]]
                write_csv(result, scratch)
            else:
                result.attrs |= self.provenance()
                result.to_netcdf(scratch, engine="netcdf4")
            check_still_wanted(self.wildcards.study, self.given.study_version)


@contextmanager
def running(snakemake: Any) -> Iterator[Job]:
    label = " ".join([snakemake.rule.replace("_", " "), f"[{', '.join(snakemake.wildcards)}]"])
    to_file, to_screen = (
        logging.FileHandler(snakemake.log[0], "w", "utf-8"),
        logging.StreamHandler(),
    )
    to_screen.setLevel(logging.INFO)
    to_screen.setFormatter(logging.Formatter(f"{label}: %(message)s"))
    logger.handlers, logger.propagate = [to_file, to_screen], False
    logger.setLevel(logging.DEBUG)
    logging.raiseExceptions = False  # A full disk must not bury its own message.
    logging.captureWarnings(True)
    logging.getLogger("py.warnings").handlers = [to_file]
    job, began = Job(snakemake), time.monotonic()
    try:
        end_with_run(job.wildcards.study, job.given.study_version)
        yield job
    except KeyboardInterrupt:
        sys.exit(1)
    except PlumewiseError as error:
        logger.error("%s", error)
        sys.exit(1)
    except Exception:
        logger.exception("This is a fault in Plumewise, not in the study.")
        sys.exit(1)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / RSS_UNITS_A_MEGABYTE
    logger.debug("Finished in %.2f s with %.0f MB.", time.monotonic() - began, megabytes)
    logger.debug("Library threads: %s.", {pool["num_threads"] for pool in threadpool_info()})
    logger.debug("%s", job.provenance())
