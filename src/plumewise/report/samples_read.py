"""`samples.csv`: the samples as they were read, so that a user can check each one."""

from pathlib import Path

import numpy as np
import pandas as pd

from plumewise.inference.summary import with_dates
from plumewise.storage import whole_file, write_csv
from plumewise.study.study import Study


def write_samples(study: Study, folder: Path) -> None:
    """A study that reads no samples leaves no such file."""
    path, sampling, results = folder / "samples.csv", study.sampling, study.results
    if not (sampling and results):
        path.unlink(missing_ok=True)
        return
    x, y = sampling.places[sampling.well].T
    table = pd.DataFrame(
        {
            "well": np.array(sampling.wells)[sampling.well],
            "x": x,
            "y": y,
            "time": sampling.time,
            "solute": study.analyte,
            "concentration": results.concentration,
            "censored": np.array(["<", "", ">"])[results.censoring + 1],
        }
    )
    with whole_file(path) as scratch:
        write_csv(with_dates(table, study.units, {"time": True}), scratch)
