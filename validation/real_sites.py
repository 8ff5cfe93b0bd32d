"""Forecasts of two real sites, from their unedited files, against the samples that came later.

python -m validation.real_sites f-area|gwsdat DATA_FOLDER WORK_FOLDER

DATA_FOLDER holds the folders `srs-f-area` and `gwsdat`. docs/verification.md says where from.
"""

import contextlib
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from plumewise import api
from plumewise.inference.hindcast import MODEL, REPEATING, TREND, scores
from tests.studies import changed
from validation.pages import put

LAST_YEARS, YEARS_AHEAD = (1993, 1991, 1989), 3  # Pumping began in about 1997.
WEST, SOUTH, CELL, COLUMNS, ROWS = 436_000, 3_680_800, 25, 56, 58
BASIN = np.array([436_642, 3_681_736])  # the middle of the largest
UNSOUND_LEVELS = ["F 10", "FSB 94D"]  # `plumewise check` refuses these wells.
A_YEAR_IN_CURIES = 365.25e-9  # of a rate in nCi/d
ANALYTES, DAYS_HELD_BACK = ("BENZENE", "TOLUENE", "XYLENE"), 730


def f_area_study(folder: Path, last_year: int) -> dict:
    """The water-table wells within the grid, up to the end of a year."""
    stations = pd.read_csv(folder / "allstationsd3.csv", sep="|")
    inside = stations.EASTING.between(WEST, WEST + CELL * COLUMNS)
    inside &= stations.NORTHING.between(SOUTH, SOUTH + CELL * ROWS)
    years = {"MYEAR": list(range(1979, last_year + 1))}
    kind = {"AQUIFER": "D", "STATION_TYPE": "MONITORING WELL"}
    outside = stations.STATION_ID[(stations[[*kind]] == pd.Series(kind)).all(axis=1) & ~inside]
    # The stream is drawn as a thin polygon, of which this is the bank towards the basins.
    bank = np.loadtxt(folder / "fmbpoly_utm27.txt")[:10].tolist()
    bank.append([WEST, bank[-1][1]])  # What leaves the grid further west reaches it too.
    return {
        "name": f"f-area-{last_year}",
        "units": {"concentration": "pCi/L"},
        "crs": "EPSG:26717",
        "wells": {
            "table": str(folder / "allstationsd3.csv"),
            "where": kind,
            "leave_out": outside.tolist(),
        },
        "aquifer": {
            "grid": {"origin": [WEST, SOUTH], "nx": COLUMNS, "ny": ROWS, "dx": CELL, "dy": CELL},
            "top": 64,
            "bottom": 54,
            "porosity": 0.3,
            "dispersivity": {"longitudinal": log(5, 150), "transverse": log(0.5, 50)},
            "decay": 0.000154,
            "background": log(3000, 50_000),
            "fixed_heads": [{"side": "all", "head": "trend"}],
            "conductivity": log(3, 70),
        },
        "sources": [
            {
                "name": "basin",
                "x": {"uniform": [436_400, 437_000]},
                "y": {"uniform": [3_681_450, 3_682_100]},
                "radius": 90,
                "start": "1955-01-01",
                "end": "1988-11-07",
                "mass_rate": log(3e8, 3e11),
                "residual": {"fraction": log(0.05, 1), "half_life": log(100, 8000)},
            }
        ],
        "observations": {
            "table": str(folder / "tritium4R.csv"),
            "columns": {"date": "COLLECTION_DATE"},
            "where": years,
            "heads": {
                "table": str(folder / "wl4R.csv"),
                "unit": "ft",
                "where": years,
                "leave_out": UNSOUND_LEVELS,
            },
        },
        "forecast": {
            "times": [f"{last_year + n}-12-31" for n in range(YEARS_AHEAD + 1)],
            "threshold": 20_000,
            "receptors": {"stream": {"line": bank, "clip": True}},
        },
    }


def gwsdat_study(folder: Path, analyte: str, last_day: int) -> dict:
    """The files say nothing of the aquifer or the source, so the priors are wide."""
    table = folder / "BasicExample_WellData.csv"
    days = sorted({day for day in pd.read_csv(table).SampleDate if day <= last_day})
    return {
        "name": analyte.lower(),
        "units": {"concentration": "ug/L"},
        "wells": str(folder / "BasicExample_WellCoords.csv"),
        "aquifer": {
            "grid": {"origin": [0, -20], "nx": 36, "ny": 32, "dx": 5, "dy": 5},
            "top": 97,
            "bottom": 87,
            "porosity": 0.3,
            "dispersivity": {"longitudinal": log(3, 30), "transverse": log(1, 10)},
            "decay": log(1e-4, 1e-2),
            "fixed_heads": [{"side": "all", "head": "trend"}],
            "conductivity": log(0.1, 10),
        },
        "sources": [
            {
                "name": "leak",
                "x": {"uniform": [40, 140]},
                "y": {"uniform": [30, 120]},
                "radius": 10,
                "start": {"uniform": ["1990-01-01", "2002-06-01"]},
                "half_life": log(300, 30_000),
                "mass_rate": log(1e2, 1e7),
            }
        ],
        "observations": {
            "table": str(table),
            "analyte": analyte,
            "where": {"SampleDate": days},
            "heads": {"analyte": "GW"},
        },
        "forecast": {"times": ["2005-01-01", "2006-02-01"], "receptors": {}},
    }


def log(low: float, high: float) -> dict:
    return {"loguniform": [low, high]}


def forecast(fitted: dict, whole: dict) -> tuple[api.Results, dict]:
    """Run `fitted` with each well as a receptor, and score it on what `whole` has more."""
    paths = Path(f"{fitted['name']}.yaml"), Path("whole.yaml")
    for path, content in zip(paths, (fitted, whole)):
        path.write_text(yaml.safe_dump(content))
    early, record = map(api.load_study, paths)
    sampling, cut = record.sampling, early.sampling.time.max()
    wells = dict(zip(early.sampling.wells, early.sampling.places.tolist()))
    receptors = fitted["forecast"]["receptors"] | wells
    paths[0].write_text(yaml.safe_dump(changed(fitted, {"forecast.receptors": receptors})))
    results = api.run(paths[0])
    curves = results.table("receptors").query("quantity == 'breakthrough'").set_index("receptor")
    band = np.zeros((3, len(sampling.time)))
    for name in wells:
        own, curve = sampling.well == sampling.wells.index(name), curves.loc[name]
        for row, column in zip(band, ("q05", "q50", "q95")):
            row[own] = np.interp(sampling.time[own], curve.time, curve[column])
    later = (sampling.time > cut) & np.isin(sampling.wells, [*wells])[sampling.well]
    found = scores(sampling, record.results, cut, later, band[:, later])
    found = found.set_index("method")
    return results, {
        "Fitted to": early.units.when(cut),
        "Later samples": found.samples[MODEL],
        "In the band": f"{found.held[MODEL]:.0%}",
        "Its width": f"{found.width[MODEL]:.2f}",
        "Error": f"{found.error[MODEL]:.3f}",
        "Of repeating": f"{found.error[REPEATING]:.3f}",
        "Of a trend": f"{found.error[TREND]:.3f}",
    }


def against_records(folder: Path, results: api.Results, last_year: int) -> dict:
    """Set the source, and the discharge over the forecast's years, against the site's records."""
    records = pd.read_csv(folder / "tritiumsource.csv", index_col=0, usecols=[0, 4, 9])
    released, discharged = (records[name] for name in records)
    summary = results.table("summary").set_index("parameter")[["q50", "q05", "q95"]]
    stream = results.table("plume").query("place == 'stream'")[summary.columns].mean()

    def told(row: pd.Series) -> str:
        return "{:,g} ({:,g} to {:,g})".format(*(float(f"{value:.2g}") for value in row))

    return {
        "Fitted to": last_year,
        "East of the basin (m)": told(summary.loc["basin.x"] - BASIN[0]),
        "North of it (m)": told(summary.loc["basin.y"] - BASIN[1]),
        "Release (Ci/yr)": told(summary.loc["basin.mass_rate"] * A_YEAR_IN_CURIES),
        "Recorded": f"{released.loc[:1988].mean():,.0f}",
        "To the stream (Ci/yr)": told(stream * A_YEAR_IN_CURIES),
        "Measured": f"{discharged.loc[last_year + 1 : last_year + YEARS_AHEAD].mean():,.0f}",
    }


def f_area(data: Path) -> None:
    folder, skill, sources = data / "srs-f-area", [], []
    for year in LAST_YEARS:
        results, row = forecast(*(f_area_study(folder, y) for y in (year, year + YEARS_AHEAD)))
        skill.append(row)
        sources.append(against_records(folder, results, year))
        put("verification.md", "f-area-forecasts", pd.DataFrame(skill))
        put("verification.md", "f-area-records", pd.DataFrame(sources))


def gwsdat(data: Path) -> None:
    folder, rows = data / "gwsdat", []
    last = pd.read_csv(folder / "BasicExample_WellData.csv").SampleDate.max()
    for analyte in ANALYTES:
        studies = (gwsdat_study(folder, analyte, day) for day in (last - DAYS_HELD_BACK, last))
        rows.append({"Analyte": analyte.title()} | forecast(*studies)[1])
        put("verification.md", "gwsdat", pd.DataFrame(rows))


if __name__ == "__main__":
    site, data, work = sys.argv[1], *(Path(each).resolve() for each in sys.argv[2:])
    work.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(work):
        {"f-area": f_area, "gwsdat": gwsdat}[site](data)
