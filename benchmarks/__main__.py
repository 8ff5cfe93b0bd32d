"""python -m benchmarks [PART...]: all parts write the results and renew docs/performance.md."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import end_to_end, forward, inference, waits
from benchmarks.timing import Row
from validation.pages import put

PARTS = {
    "forward": forward.rows,
    "fields": inference.field_rows,
    "hyperparameters": inference.hyperparameter_rows,
    "dream": inference.dream_rows,
    "source": end_to_end.source_rows,
    "forecast": end_to_end.forecast_rows,
    "joint": inference.joint_rows,
    "commands": waits.commands,
    "growth": waits.growth,
    "cells": waits.cells,
}

seed, found = int(os.environ.get("SEED") or np.random.default_rng().integers(10**6)), []
print(f"SEED={seed}")
for name in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as folder:
        for row in PARTS[name](
            Path(folder), np.random.default_rng([seed, list(PARTS).index(name)])
        ):
            found.append(row)
            print(*(f"{cell:.3g}" if isinstance(cell, float) else cell for cell in row), flush=True)

if not sys.argv[1:]:
    ratios = pd.DataFrame(row for row in found if isinstance(row, Row))
    ratios.insert(1, "ratio", ratios.peer_seconds / ratios.seconds)
    times = pd.DataFrame(row for row in found if not isinstance(row, Row))
    Path("results").mkdir(exist_ok=True)
    absent = ratios.astype(object).fillna({"ratio": "absent", "peer_seconds": "absent"})
    absent.assign(seed=seed).to_csv("results/benchmarks.csv", index=False)
    times.to_csv("results/waits.csv", index=False, float_format="%.4g")
    shown = absent.assign(name="`" + absent.name + "`")
    for key in ("error", "peer_error"):
        shown[key] = ratios[key].map("{:.1%}".format, na_action="ignore").fillna("")
    shown["target"] = ratios.target.map("{:g}".format, na_action="ignore").fillna("")
    shown.columns = [
        "Name",
        "Ratio",
        "Target",
        "Ours (s)",
        "Peer",
        "Theirs (s)",
        "Our error",
        "Theirs",
    ]
    put("performance.md", "ratios", shown)
    put("performance.md", "waits", times.rename(columns=str.title))
