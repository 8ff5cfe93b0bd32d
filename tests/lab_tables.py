"""A small study that reads the table of samples that a test gives it."""

from plumewise.study.load import load_study
from tests.studies import write

LAB_STUDY = {
    "units": {"concentration": "ug/L"},
    "wells": "wells.csv",
    "sources.0.start": "2018-01-01",
    "sources.0.mass_rate": {"loguniform": [1, 1e4]},
    "forecast": None,
    "observations": {"table": "lab.csv"},
}
WELLS = "well,x,y\nMW-1,90,50\nMW-2,120,55\nMW-3,150,85\nMW-4,180,15\n"
DETECTED = ["120", "3.1", "50", "50"]
NON_DETECTS = ["120", "3.1", "<50", "<50"]


def lab_study(folder, lab, *changes, wells=WELLS, **keys):
    """`keys` stand beside the table's name."""
    (folder / "wells.csv").write_text(wells, "utf-8")
    (folder / "lab.csv").write_text(lab, "utf-8")
    return write(folder, LAB_STUDY, *changes, {f"observations.{k}": v for k, v in keys.items()})


def lab_table(columns, results=DETECTED, header="Result"):
    """One sample from each well, with further columns given as `{header: "a,b,c,d"}`."""
    further = (cells.split(",") for cells in columns.values())
    rows = [(f"MW-{n}", "2021-03-25", *cells) for n, cells in enumerate(zip(results, *further), 1)]
    return "".join(",".join(row) + "\n" for row in [("Well", "Date", header, *columns), *rows])


def as_read(path):
    results = load_study(path).results
    return [
        f"{['', '>', '<'][side]}{value:g}"
        for side, value in zip(results.censoring, results.concentration)
    ]
