"""Write the files of the tutorial's invented site: python -m docs.make.depot"""

import json
from datetime import date

import numpy as np
import openpyxl
import rasterio.warp

from plumewise.cli.main import EXAMPLES
from plumewise.engines.model import at_places
from plumewise.engines.simulator import Simulator
from plumewise.fields.simulation import FieldSimulator
from plumewise.site.conductivity import Covariance, Measurements
from plumewise.site.grid import Grid
from plumewise.site.samples import Sampling
from tests.studies import study

FOLDER, CRS, ZERO = EXAMPLES / "depot", "EPSG:32632", date(2015, 1, 1)
GRID = Grid(512_300, 5_403_100, 36, 22, 10, 10, 25)
WELLS = np.array(
    [
        (40, 150),
        (125, 108),
        (140, 135),
        (150, 80),
        (190, 118),
        (205, 88),
        (245, 140),
        (255, 105),
        (290, 60),
        (95, 45),
    ]
)
SOURCE, START, END, RATE = (78, 112), date(2016, 9, 1), date(2020, 6, 30), 40
ROUNDS = [date(2019 + n // 2, (3, 9)[n % 2], 14 + n) for n in range(8)]


def on_map(points: object) -> np.ndarray:
    return GRID.on_map(*np.divide(points, 10).T).round(1)


def write_layers() -> None:
    shapes = {
        "model area": ("Polygon", [(0, 0), (360, 0), (360, 220), (30, 220), (0, 180), (0, 0)]),
        "depot yard": ("Polygon", [(35, 70), (110, 62), (112, 160), (45, 150), (35, 70)]),
        "property line": ("LineString", [(275, 30), (270, 190)]),
    }
    features = []
    for name, (kind, points) in shapes.items():
        degrees = np.transpose(rasterio.warp.transform(CRS, "EPSG:4326", *on_map(points).T))
        listed = degrees.round(7).tolist()
        geometry = {"type": kind, "coordinates": [listed] if kind == "Polygon" else listed}
        features.append({"type": "Feature", "properties": {"name": name}, "geometry": geometry})
    layers = {"type": "FeatureCollection", "features": features}
    (FOLDER / "site.geojson").write_text(json.dumps(layers) + "\n")


def write_lab(names: list[str], true: np.ndarray, rng: np.random.Generator) -> None:
    sheet = (book := openpyxl.Workbook()).active
    sheet.title, book.properties.creator = "Results", None
    sheet.append(["Groundwater monitoring, depot (invented data)"])
    sheet.append([])
    sheet.append(["Sample ID", "Date Sampled", "Parameter", "Result", "Units", "Qualifier", "RL"])
    for visit, day in enumerate(ROUNDS):
        unit, size = ("mg/L", 1) if visit < 3 else ("µg/L", 1000)
        for name, value in zip(names, true[:, visit]):
            name = name.replace("-0", "") if visit == 4 else name
            for label in [name, f"{name} DUP"][: 1 + (rng.random() < 0.06)]:
                seen = float(f"{size * value * rng.lognormal(0, 0.15):.3g}")
                result, flag = (seen, None) if seen > size / 1000 else ("ND", "U")
                sheet.append([label, day, "Trichloroethene", result, unit, flag, size / 1000])
            sheet.append([name, day, "Chloride", round(rng.normal(45, 6)), "mg/L", None, 1])
        sheet.append(["Trip Blank", day, "Trichloroethene", "ND", unit, "U", size / 1000])
    book.save(FOLDER / "lab.xlsx")


def main() -> None:
    rng, places = np.random.default_rng(1), on_map(WELLS)
    names, (x, y) = [f"MW-{n + 1:02}" for n in range(len(WELLS))], on_map(SOURCE)
    cells = {"origin": [GRID.west, GRID.south], "nx": 36, "ny": 22, "dx": 10, "dy": 10}
    release = {"start": (START - ZERO).days, "end": (END - ZERO).days, "mass_rate": RATE}
    release["residual"] = {"fraction": 0.15, "half_life": 1000}
    s = study(
        {"aquifer.grid": cells | {"rotation": 25, "refine": 3}, "aquifer.porosity": 0.27},
        {"aquifer.top": 104, "aquifer.bottom": 94, "forecast.times": [3000]},
        {"aquifer.fixed_heads.0.head": 106.4, "aquifer.fixed_heads.1.head": 105},
        {"sources.0": {"name": "leak", "x": x, "y": y, **release}},
    )
    fields = FieldSimulator(GRID, Covariance(), Measurements(np.empty((0, 2)), np.empty(0)), rng)
    k, simulator = np.exp(fields.draw(np.array([2.2, 0.3, 60, 0]), rng)), Simulator(s.aquifer)
    days = np.tile([float((day - ZERO).days) for day in ROUNDS], len(names))
    sampling = Sampling(tuple(names), places, np.arange(len(names)).repeat(len(ROUNDS)), days)
    true = simulator.samples(k, s.reference_releases(), sampling).reshape(len(names), -1)
    model = simulator.model(k, s.reference_releases())
    heads = at_places(model.mesh, simulator.engine.solve(model, days[:1]).head, places)

    write_layers()
    write_lab(names, true, rng)
    lines = [f"{n};{e:.1f};{o:.1f}".replace(".", ",") for n, (e, o) in zip(names, places)]
    (FOLDER / "wells.csv").write_text("\n".join(["Well ID;Easting;Northing", *lines, ""]))
    slugs = k[GRID.cell_at(*places.T)] * rng.lognormal(0, 0.3, len(names)) / 864
    lines = [f"{names[well]},{slugs[well]:.1e}" for well in (0, 1, 1, 3, 4, 6, 8, 9)]
    (FOLDER / "slug-tests.csv").write_text("\n".join(["Well,K (cm/s)", *lines, ""]))
    lines = [
        f"{name},{day:%d/%m/%Y},{head + rise + rng.normal(0, 0.02):.2f}"
        for day, rise in zip(ROUNDS, (0.15, -0.15))
        for name, head in zip(names, heads)
    ]
    (FOLDER / "levels.csv").write_text("\n".join(["Well,Date,Water level (m)", *lines, ""]))
    print("The source lies at", x, y)


if __name__ == "__main__":
    main()
