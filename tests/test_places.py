"""Datums, feet, degrees, screens and water levels: right, or refused."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from plumewise.study.load import load_study
from plumewise.study.reading.odd_levels import odd_levels
from tests.lab_tables import DETECTED, as_read, lab_study, lab_table
from tests.studies import write
from tests.test_reading import refusal

IN_FEET = "Easting (ft),Northing (ft),k\n3142353.87,13838814.86,3"


def measured(folder, text, crs, length="m", /, **keys):
    """A study of one K measurement, on a grid that holds any place."""
    (folder / "k.csv").write_text(text)
    field = {"measurements": {"table": "k.csv", **keys}, "mean": 1, "variance": 1, "length": 9}
    grid = {"origin": [-1e7, -1.5e7], "nx": 2, "ny": 2, "dx": 2e7, "dy": 2e7}
    base = {
        "name": "k",
        "units": {"length": length},
        "aquifer": {"grid": grid, "conductivity": field},
    }
    return write(folder, {"crs": crs}, base=base)


@pytest.fixture(autouse=True)
def any_scale(monkeypatch):
    monkeypatch.setattr("plumewise.files.gis.check_scale", lambda grid: None)


@pytest.mark.parametrize(
    "text",
    [
        "Longitude,Latitude,Datum,k\n-118.2,34.0,NAD27,3",
        "Longitude,Latitude,EPSG,k\n-118.2,34.0,4267,3",
        "Longitude (NAD27),Latitude (NAD27),k\n-118.2,34.0,3",
        "Places are on NAD 1927\nLong,Lat,k\n-118.2,34.0,3",
    ],
)
def test_a_datum_counts_wherever_it_stands(text, tmp_path):
    # The shift from WGS 84 is 82 m. With and without PROJ's grids it differs by a few.
    places = load_study(measured(tmp_path, text, "EPSG:26911")).measurements.places
    np.testing.assert_allclose(places, [[389097, 3762807]], atol=10, rtol=0)


@pytest.mark.parametrize(
    ("crs", "length", "keys", "metres_in_a_foot"),
    [
        ("EPSG:32140", "m", {}, 1200 / 3937),  # Texas
        ("EPSG:26949", "m", {}, 0.3048),  # Arizona
        ("EPSG:32140", "m", {"crs": "EPSG:2278"}, 1200 / 3937),
        ("EPSG:2278", "ft", {}, 1),
        (None, "m", {"coordinate_unit": "ftUS"}, 1200 / 3937),
        (None, "m", {"coordinate_unit": "intl ft"}, 0.3048),
    ],
)
def test_a_foot_is_that_of_the_coordinate_system(crs, length, keys, metres_in_a_foot, tmp_path):
    places = load_study(measured(tmp_path, IN_FEET, crs, length, **keys)).measurements.places
    expected = np.multiply([[3142353.87, 13838814.86]], metres_in_a_foot)
    np.testing.assert_allclose(places, expected, atol=0.01, rtol=0)


@pytest.mark.parametrize(
    ("text", "crs", "message"),
    [
        (IN_FEET, None, "put these places 8.4 m apart"),
        (IN_FEET, "EPSG:32632", "`coordinate_unit: ftUS`"),
        ("x,y,k\n-106.501,32.401,3\n-106.511,32.409,8", "EPSG:32613", "look like degrees"),
        ("x,y,k\n-106.501,32.401,3\n-106.511,32.409,8", None, "look like degrees"),
        ("x,y,Datum,k\n389097,3762807,NAD27,3", "EPSG:26911", "on the datum of EPSG:4267"),
        ("Lon,Lat,Datum,k\n-118.2,34.0,UNKWN,3", "EPSG:26911", "'UNKWN' is not known"),
        ("Lon,Lat,System,k\n-118.2,34.0,NAD27,3", "EPSG:26911", "'System' seems to hold datums"),
        ("x,y,k,Flag\n5,5,3,<", None, "flagged as a bound"),
    ],
)
def test_a_place_in_doubt_stops_the_run(text, crs, message, tmp_path):
    assert message in refusal(measured(tmp_path, text, crs))


@pytest.mark.parametrize(
    ("top", "bottom", "message"),
    [
        ("-1,-1,-40,-1", "-4,-4,-45,-4", "line 4: the screen from -40 to -45 lies outside"),
        ("9,-1,9,-1", "5,-4,5,-4", "`leave_out: [MW-1, MW-3]`"),
        ("3,3,40,3", "6,6,45,6", "deeper than the shallowest"),
        ("2,-1,,-9", "-1,-4,,-12", None),
        ("3,3,8,3", "6,6,11,6", None),
    ],
)
def test_a_screen_must_reach_an_aquifer_of_one_layer(top, bottom, message, tmp_path):
    path = lab_study(tmp_path, lab_table({"Screen top": top, "Screen bottom": bottom}))
    assert (message in refusal(path)) if message else (as_read(path) == DETECTED)


@given(st.integers(0, 10_000), st.sampled_from([-13, 13]), st.integers(1, 2))
def test_a_level_far_from_the_others_is_found_and_a_far_well_is_not(seed, offset, count):
    rng = np.random.default_rng(seed)
    places = np.vstack([rng.uniform(0, 1000, (47, 2)), [[4000, 500]]])
    levels = 60 + 0.006 * places[:, 0] + rng.normal(0, 0.3, 48)
    rows = np.arange(48), np.zeros(48, int)
    assert not odd_levels(levels, places, *rows, pumped=False).any()
    levels[:count] += offset
    found = odd_levels(levels[:47], places[:47], rows[0][:47], rows[1][:47], pumped=False)
    assert np.flatnonzero(found).tolist() == list(range(count))


def test_a_perched_well_stops_the_run(tmp_path):
    x = np.linspace(5, 200, 48)
    levels = 67 - 7 * x / 200
    levels[20] = 80
    rows = [f"W{n},{x[n]},{n * 37 % 120},{levels[n]:.2f}" for n in range(48)]
    (tmp_path / "h.csv").write_text("\n".join(["well,x,y,head", *rows]))
    trend = {"aquifer.fixed_heads": [{"side": "all", "head": "trend"}]}
    path = write(tmp_path, trend, {"observations": {"heads": "h.csv"}})
    assert "line 22: the level 80.00 is far from all others" in refusal(path)
    # Among its own well's sound levels, it is a slip.
    sound = [f"W20,{x[20]},{20 * 37 % 120},{level}" for level in (63.9, 64.0, 64.1, 64.2)]
    (tmp_path / "h.csv").write_text("\n".join(["well,x,y,head", *rows, *sound]))
    assert load_study(path).heads.head[20] == pytest.approx(64.05, abs=0.01)


def test_a_raster_is_averaged_over_a_turned_cell(tmp_path):
    header = "ncols 60\nnrows 60\nxllcorner 0\nyllcorner 0\ncellsize 1\n"
    (tmp_path / "k.asc").write_text(header + ("1 1 1 100 100 100 " * 10 + "\n") * 60)
    grid = {"origin": [30, 5], "nx": 3, "ny": 3, "dx": 10, "dy": 10, "rotation": 45}
    changes = {"aquifer.grid": grid, "aquifer.conductivity": {"raster": "k.asc"}}
    s = load_study(write(tmp_path, changes, {"sources.0.x": 30, "sources.0.y": 25}))
    stripes = shapely.union_all([shapely.box(x, 0, x + 3, 60) for x in range(3, 60, 6)])
    cells = shapely.buffer(shapely.points(s.aquifer.grid.centres()), 50**0.5, quad_segs=1)
    share = shapely.area(shapely.intersection(cells, stripes)) / 100
    np.testing.assert_allclose(s.k, 100**share, rtol=0.002)
