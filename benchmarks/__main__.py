from pathlib import Path

import pandas as pd

from benchmarks import forward

table = pd.DataFrame(forward.rows())
table.insert(1, "ratio", table.peer_seconds / table.seconds)
Path("results").mkdir(exist_ok=True)
table.to_csv("results/benchmarks.csv", index=False, float_format="%.4g", na_rep="absent")
print(
    table.drop(columns="peer").to_string(index=False, na_rep="absent", float_format="{:.4g}".format)
)
