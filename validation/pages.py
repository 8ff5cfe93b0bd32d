"""Putting a measured table into a page, between `<!-- NAME -->` and `<!-- end -->`."""

import re
from pathlib import Path

import pandas as pd

DOCS = Path(__file__).parents[1] / "docs"


def put(page: str, name: str, table: pd.DataFrame) -> None:
    def cell(value: object) -> str:
        return f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else str(value)

    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    text = "".join(f"| {' | '.join(map(cell, row))} |\n" for row in rows)
    print(name, text, sep="\n", flush=True)
    path, marked = DOCS / page, f"(?s)(<!-- {name} -->\n).*?(<!-- end -->)"
    path.write_text(re.sub(marked, lambda m: m[1] + text + m[2], path.read_text("utf-8")), "utf-8")
