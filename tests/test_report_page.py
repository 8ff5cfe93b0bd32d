"""A site of 100 wells with hostile names: its page in a browser, and its maps in a GIS."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pyogrio.raw
import pytest
import rasterio.warp
import shapely
import xarray as xr

from plumewise import api
from plumewise.site.grid import Grid
from tests.analytic import wilson_miller
from tests.studies import plumewise, write

pytestmark = pytest.mark.xdist_group("page")

CRS, GRID = "EPSG:32632", Grid(5e5, 5e6, 41, 25, 5, 5, 30)
NAMES = ["<img src=x onerror=document.title=1>", '=HYPERLINK("x")']
PROBE = """<iframe src="report.html" style="width: 375px; height: 700px"></iframe><script>
onload = () => { const page = frames[0].document;
  document.body.textContent = JSON.stringify({
    width: page.documentElement.scrollWidth, title: page.title, text: page.body.innerText,
    images: [...page.images].map(image => [image.naturalWidth, image.clientWidth]),
    fetched: frames[0].performance.getEntriesByType("resource").length }) }</script>"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("page"), np.random.default_rng(0)
    site = {"rate": 1000, "velocity": 0.25, "dispersivity": (10, 2), "water": 3}
    rows = [
        (
            name,
            *GRID.on_map(x / 5, y / 5),
            f"2020-{month}-01",
            wilson_miller(x - 50, y - 62, days, **site) * rng.lognormal(0, 0.2),
        )
        for name, (x, y) in zip([*NAMES, *range(98)], rng.uniform((70, 35), (160, 90), (100, 2)))
        for month, days in (("01", 184), ("12", 519))
    ]
    pd.DataFrame(rows, columns=["well", "x", "y", "date", "result"]).to_csv(
        folder / "lab.csv", index=False
    )
    source = {"name": "tank", "within": GRID.on_map([6, 13, 13, 6], [9, 9, 16, 16]).tolist()}
    source |= {"start": {"uniform": ["2019-01-01", "2019-12-01"]}, "mass_rate": 1000}
    receptors = {name: GRID.on_map(30, 10 + n).tolist() for n, name in enumerate(NAMES)}
    forecast = {"times": ["2021-06-01"], "threshold": 5, "realizations": 30, "receptors": receptors}
    cells = {
        "origin": [5e5, 5e6],
        "nx": 41,
        "ny": 25,
        "dx": 5,
        "dy": 5,
        "rotation": 30,
        "refine": 1,
    }
    changes = {"crs": CRS, "aquifer.grid": cells, "sources.0": source, "observations": "lab.csv"}
    write(folder, changes, {"forecast": forecast, "sampler": {"steps": 12_000, "kept": 9000}})
    assert "began on 2019-0" in plumewise(folder, "run", "study.yaml")
    return folder / "results/plain"


def chromium(folder, *arguments):
    program = (
        shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("no Chromium")
    )
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    flags += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={folder / 'profile'}"]
    done = subprocess.run(
        [program, *flags, *arguments], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_page_fits_a_phone_and_fetches_nothing(results, tmp_path):
    (results / "probe.html").write_text(PROBE)
    shown = chromium(
        tmp_path, "--allow-file-access-from-files", "--dump-dom", (results / "probe.html").as_uri()
    )
    page = json.loads(re.search(r"(?s)<body>(.*)</body>", shown)[1])
    assert page["width"] <= 375
    assert (page["fetched"], page["title"]) == (0, "plain · Plumewise")
    assert len(page["images"]) == len(list(results.glob("figures/*.png")))
    assert all(natural > 0 and drawn >= 700 for natural, drawn in page["images"])
    assert "At &lt;img src=x" in page["text"]


def test_the_page_prints(results, tmp_path):
    chromium(
        tmp_path, f"--print-to-pdf={tmp_path / 'page.pdf'}", (results / "report.html").as_uri()
    )
    assert 5 < len(re.findall(rb"/Type /Page\b", (tmp_path / "page.pdf").read_bytes())) < 20


def test_a_name_like_a_formula_stays_text(results):
    assert set(pd.read_csv(results / "receptors.csv").receptor) == {NAMES[0], f"'{NAMES[1]}"}
    assert set(api.Results(results).table("receptors").receptor) == set(NAMES)


def test_exported_maps_land_in_place(results):
    forecast = xr.load_dataset(results / "base/forecast.nc")
    with rasterio.open(results / "base/maps/concentration_mean.tif") as raster:
        assert (raster.crs, raster.descriptions) == (CRS, ("2021-06-01",))
        read = np.ravel(list(raster.sample(GRID.centres())))
    np.testing.assert_allclose(
        read, forecast.concentration_mean.values.ravel(), rtol=1e-6, atol=1e-30
    )

    def holds(name, feature, places):
        shapes = shapely.from_wkb(pyogrio.raw.read(results / f"base/maps/{name}.geojson")[2])
        degrees = rasterio.warp.transform(CRS, "EPSG:4326", *np.transpose(places))
        return shapely.contains_xy(shapes[feature], *degrees).tolist()

    assert holds("sources", 0, GRID.on_map([10, 10], [12.4, 20])) == [True, False]
    assert holds("plume", 1, GRID.on_map([20, 20], [12.4, 22])) == [True, False]
