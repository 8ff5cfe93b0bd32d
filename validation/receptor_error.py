"""Receptors on coarse cells against the closed form: python -m validation.receptor_error"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.test_receptors import narrow_plume_trial
from validation.pages import put

SITES = 5


def main() -> None:
    rng, rows = np.random.default_rng(1), []
    for dispersivity, refine in [(10, None), (1, None), (10, 1), (1, 2)]:
        with tempfile.TemporaryDirectory() as folder:
            found = pd.concat(
                narrow_plume_trial(rng, refine, Path(folder), dispersivity) for _ in range(SITES)
            )
        row = {"Dispersivity (m)": dispersivity, "`refine`": refine or "chosen"}
        for quantity, title in (("concentration", "Peak"), ("arrival", "Arrival")):
            own = found[found.quantity == quantity]
            row[f"{title}: held"] = f"{own.held.mean():.0%}"
            row[f"{title}: median error"] = f"{own.error.median():.1%}"
            row[f"{title}: median width"] = f"{own.width.median():.1%}"
        rows.append(row)
    put("verification.md", "receptor-error", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
