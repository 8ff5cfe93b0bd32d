"""Write a joint study of 100 x 100 cells and 20 wells: python -m benchmarks.large_joint FOLDER"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from tests.studies import write

rng = np.random.default_rng(1)
wells = pd.DataFrame(rng.uniform((150, 170), (450, 330), (20, 2)).round(1))
truth = {"tank.x": 93, "tank.y": 262, "tank.start": 190, "tank.mass_rate": 30_000}
study = {
    "name": "large-joint",
    "aquifer.grid": {"nx": 100, "ny": 100, "dx": 5, "dy": 5},
    "aquifer.dispersivity": {"longitudinal": 15, "transverse": 3},
    "aquifer.fixed_heads.0.head": 2.5,
    "aquifer.conductivity": {"mean": 2.7, "variance": 0.5, "length": 60},
    "sources.0": {
        "name": "tank",
        "x": {"uniform": [60, 120]},
        "y": {"uniform": [210, 290]},
        "start": {"uniform": [160, 240]},
        "end": 800,
        "mass_rate": {"uniform": [22_000, 47_000]},
    },
    "synthetic": {
        "truth": truth,
        "wells": {f"MW-{n + 1}": list(map(float, place)) for n, place in wells.iterrows()},
        "times": [820, 850, 890, 940, 1000],
        "noise_levels": [0.08],
    },
    "forecast": {"times": [1000, 1200], "threshold": 5},
}
Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
print(write(Path(sys.argv[1]), study))
