"""Lab exports, well lists and GIS layers as they come."""

import datetime
import zipfile

import numpy as np
import openpyxl
import pyogrio.raw
import pytest
import rasterio.warp
import shapely

from plumewise.study.load import load_study
from tests.studies import write
from tests.test_reading import refusal

DATED = {
    "wells": "wells.csv",
    "sources.0.start": {"uniform": ["2019-01-01", "2020-01-01"]},
    "forecast.times": ["2022-01-01"],
    "observations": {"table": "lab.csv", "analyte": "TCE"},
}
WELLS = "WellName,XCoord,YCoord,CoordUnits\nMW-01,300,200,feet\nMW-02,400,200,\n"
LAB = "Well,Analyte,Date,Result\nMW-01,TCE,{0},-0.5\nMW-01,TCE,{0},4\nMW-02,TCE,{1},<2\n"
DATES = {
    "iso": ("2021-03-04", "2021-03-25 00:00"),
    "serial": ("44259", "44280"),
    "day first": ("04.03.2021", "25.03.2021"),
    "month first": ("3/4/21", "3/25/21"),
    "named": ("4-Mar-21", '"March 25, 2021"'),
    "compact": ("20210304", "20210325"),
}
LABS = {name: LAB.format(*pair) for name, pair in DATES.items()} | {
    "flag and limit": "Location,Parameter,Sample Date,Time,Result,Qualifier,MDL,RL,Units\n"
    "mw 1,tce,2021-03-04,10:30,-500,,1,2,ug/L\nMW-1 DUP,TCE,2021-03-04,10:35,4,J,1,2,mg/L\n"
    "MW2,TCE*,2021-03-25,9:00,,U,1,2,mg/L\nMW2,PCE,2021-03-25,9:00,7,,1,2,mg/L\n"
    "Trip Blank,TCE,2021-03-25,9:00,ND,,1,2,mg/L\nMW2,TCE,2021-04-25,,NS,,,,\n"
    "MW2,TCE,2021-05-25,,90,R,,,mg/L\n",
    "units row": "Well,Analyte,Date,Result,Sample Type,Lab Qual,Validator Qual\n"
    ",,,ug/L,,,\nMW-01,TCE,2021-03-04,-500,N,,\nMW-01,TCE,2021-03-04,4000 J,FD,,\n"
    "MW-02,TCE,2021-03-25,2000,N,B,U\nMW-02,TCE,2021-03-25,9000,MS,,\nMW-02,TCE,2021-03-25,9,N,,R\n",
    "limit in its own unit": "Well,Analyte,Date,Result,Units,ND,RL,RL Units\n"
    "MW-01,TCE,2021-03-04,-0.5,mg/L,FALSE,,\nMW-01,TCE,2021-03-04,4,mg/L,FALSE,,\n"
    "MW-02,TCE,2021-03-25,0,mg/L,TRUE,2000,ug/L\n",
    "a total": LAB.format(*DATES["iso"]) + "Total,,,5.5\n",
    "commented out": LAB.format(*DATES["iso"]) + "#MW-01,TCE,2021-04-01,9999\n# a remark\n",
    "a note of two lines": 'Well,Analyte,Date,Result,Note\nMW-01,TCE,2021-03-04,-0.5,"cold,\nwet"\n'
    "MW1DUP,TCE,2021-03-04,4,\nMW-02,TCE,2021-03-25,2 BDL,\n",
    "detect flag": "sys_loc_code,chemical_name,sample_date,result_value,detect_flag\n"
    "MW-01,TCE,2021-03-04,-0.5,Y\nMW-01,TCE,2021-03-04,4,Y\nMW-02,TCE,2021-03-25,2,N\n",
    "wide": "Well,Date (dd/mm/yyyy),PCE (mg/L),TCE (mg/L)\nMW-01,04/03/2021,1,-0.5\n"
    "MW-01,04/03/2021,1,4\nMW-02,25/03/2021,1,ND<2\n",
}
UTM = {
    "crs": "EPSG:32632",
    "aquifer.grid.origin": [5e5, 5e6],
    "sources.0.x": 500_050,
    "sources.0.y": 5_000_060,
}


def dated(folder, lab, *changes):
    (folder / "wells.csv").write_text(WELLS)
    (folder / "lab.csv").write_text(lab)
    return write(folder, DATED, *changes)


def assert_the_lab_was_read(s):
    assert s.sampling.wells == ("MW-01", "MW-02")
    np.testing.assert_allclose(s.sampling.places, [[91.44, 60.96], [121.92, 60.96]])
    assert list(map(s.units.when, s.sampling.time)) == ["2021-03-04"] * 2 + ["2021-03-25"]
    np.testing.assert_allclose(s.results.concentration, [-0.5, 4, 2])
    assert s.results.non_detect.tolist() == [False, False, True]


@pytest.mark.parametrize("form", LABS)
def test_a_lab_export_reads_the_same_in_every_form(form, tmp_path):
    assert_the_lab_was_read(load_study(dated(tmp_path, LABS[form])))


def test_a_workbook_with_a_cover_sheet(tmp_path):
    book, day = openpyxl.Workbook(), datetime.datetime(2021, 3, 4)
    book.active.append(["Results for the depot"])
    rows = [
        ["MW-01", "TCE", day, -0.5],
        [],
        ["MW-01", "TCE", 44259, 4],
        ["MW-02", "TCE", "25/03/2021", "<2,0"],
    ]
    for name in ("Data", "Copy"):
        for row in [["Round 1"], ["Well", "Analyte", "Date", "Result"], *rows]:
            (book[name] if name in book else book.create_sheet(name)).append(row)
    book.save(tmp_path / "lab.xlsx")
    table = {"observations.table": "lab.xlsx"}
    assert "in Data, Copy: choose one with `sheet:`" in refusal(dated(tmp_path, "", table))
    table |= {"observations.sheet": "data"}
    assert "line 3: a spreadsheet may have swapped" in refusal(dated(tmp_path, "", table))
    table |= {"observations.date_order": "day-first"}
    assert_the_lab_was_read(load_study(dated(tmp_path, "", table)))


def test_flags_under_a_merged_header_count_once_they_are_named(tmp_path):
    book = openpyxl.Workbook()
    for row in LABS["iso"].replace("<2", "2,U").splitlines():
        book.active.append(row.split(","))
    book.active.merge_cells("D1:E1")
    book.save(tmp_path / "lab.xlsx")
    table = {"observations.table": "lab.xlsx"}
    assert "`columns: {flag: unnamed 5}`" in refusal(dated(tmp_path, "", table))
    table |= {"observations.columns": {"flag": "unnamed 5"}}
    assert_the_lab_was_read(load_study(dated(tmp_path, "", table)))


def test_headings_between_rounds_change_nothing(tmp_path):
    lab = "Well,Date,Result\nFirst round\nMW-01,2021-03-04,-0.5\nMW-03,2021-03-04,\n"
    lab += "MW-01,2021-03-04,4\nSecond round\nMW-02,2021-03-25,<2\n"
    assert_the_lab_was_read(load_study(dated(tmp_path, lab, {"observations.analyte": None})))


def test_a_workbook_that_unpacks_too_far_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "lab.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("sheet.xml", bytes(210_000_000))
    assert "unpacks to more than" in refusal(
        dated(tmp_path, "", {"observations.table": "lab.xlsx"})
    )


def test_an_open_order_of_day_and_month_is_asked_for(tmp_path):
    lab = LAB.format("03/04/2021", "05/04/2021")
    assert "does 03/04/2021 have its day or its month first?" in refusal(dated(tmp_path, lab))
    s = load_study(
        dated(tmp_path, lab, {"observations.date_order": "month-first"}, {"units": {"time": "yr"}})
    )
    assert s.units.when(s.sampling.time[-1]) == "2021-05-04"
    assert np.ptp(s.sampling.time) == pytest.approx(61 / 365.25)


@pytest.mark.parametrize(
    ("lab", "changes", "message"),
    [
        (LAB.format("13/04/2021", "04/13/2021"), {}, "use one order"),
        (LAB.format("3/4/71", "3/25/71"), {}, "line 2: 3/4/71 would be in 2071"),
        (
            LABS["iso"].replace(",4\n", ',4,"cloudy\n').replace("Result", "Result,Note"),
            {},
            "line 3: a quote",
        ),
        (LABS["iso"].replace(",4\n", ",4 BD\n"), {}, "the flag 'BD' is not known"),
        (
            LABS["iso"].replace("MW-02", "#2").replace("MW-01", "1"),
            {},
            "line 4: '#2' may be a name",
        ),
        (
            "Well,Analyte,Date,Result,Aquifer\nMW1,TCE,44259,3,upper\nMW2,TCE,44259,3,lower",
            {},
            "aquifers lower, upper",
        ),
        (
            "Well,Analyte,Date,Result,\nMW1,TCE,44259,3,ug/L\n",
            {},
            "'unnamed 5' seems to hold units",
        ),
        ("Well,Analyte,Date,,Result\nMW1,TCE,44259,<,3\n", {}, "'unnamed 4' seems to hold non-"),
        ("Well,Analyte,Date,Result,Note\nMW1,TCE,44259,3,in ug/L\n", {}, "mentions ug/L"),
        ("Well,Analyte,Date,Result,RL\nMW1,TCE,44259,,2\n", {}, "line 2: this row has a limit and"),
        (LABS["iso"].replace("MW-02,TCE", "MW-02,"), {}, "line 4: this result has no analyte"),
        (
            "Well,Date,Result\nTCE\nMW1,44259,3\nAnalyte:,1-DCE\nMW1,44259,9\n",
            {"observations.analyte": None},
            "line 4: this seems to head the results of another analyte",
        ),
        (LAB.format("150", "300"), {}, "line 2: '150' is not a date"),
        (LAB.format("March 2021", "2021-03-25"), {}, "'March 2021' is not a date"),
        (LABS["iso"].replace("MW-02", "MW-20"), {}, "line 4: well 'MW-20' is not in"),
        (LABS["iso"], {"sources.0.end": 2020}, "sources[0].end: the study's other times are dates"),
        (LABS["iso"], {"forecast.times": ["03/04/2022"]}, "a date such as 2021-03-25"),
        (LABS["iso"], {"sources.0.start": None}, "give its `start`"),
        (LABS["serial"], {"sources.0.start": 0, "forecast.times": [9]}, "44259 is a date"),
        ("All results in ug/L\n" + LABS["iso"], {}, "mentions ug/L in a title"),
        (LABS["iso"], {"crs": "EPSG:3857", "aquifer.grid.origin": [0, 6e6]}, "distorts distances"),
        (LABS["iso"], {"forecast.receptors": {"fence": {"line": [[150, 9], [300, 9]]}}}, "63% of"),
        (
            LABS["iso"],
            {"aquifer.outline": [[0, 0], [200, -9], [205, 125], [15, 130]]},
            "as a `line`",
        ),
        (LABS["iso"], {"observations.heads": "depths.csv"}, "seems to hold depths to water"),
        (LABS["iso"], {"crs": "EPSG:4326"}, "this is in degrees"),
        (LABS["iso"], {"crs": "EPSG:2263"}, "but units.length is m"),
        (LABS["iso"], {"aquifer.outline": "wells.csv"}, "must be one of"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(lab, changes, message, tmp_path):
    (tmp_path / "depths.csv").write_text("Well,Water level,TOC\nMW-01,3.3,24.6\n")
    trend = {"aquifer.fixed_heads.0.head": "trend"} if "observations.heads" in changes else {}
    assert message in refusal(dated(tmp_path, lab, changes, trend))


def test_another_analytes_flags_do_not_count(tmp_path):
    lab = "Well,Date,TCE,TCE qual,PCE,PCE qual\nMW-01,2021-03-04,-0.5,,1,U\n"
    lab += "MW-01,2021-03-04,4,,1,R\nMW-02,2021-03-25,2,U,8,\n"
    assert_the_lab_was_read(
        load_study(dated(tmp_path, lab, {"observations.columns": {"flag": "TCE qual"}}))
    )


def test_levels_in_the_lab_table_give_the_trend(tmp_path):
    places = {"A": (20, 20), "B": (180, 30), "C": (100, 110), "D": (60, 70)}
    # All rise by a metre in the second round, in which one well was not dipped.
    rows = [
        f"{name},{x},{y},GW,{day},{5 - 0.01 * x + day / 100},Level"
        for day in (100, 200)
        for name, (x, y) in list(places.items())[day > 100 :]
    ]
    rows = [f"{row},upper" for row in ("A,20,20,TCE,100,3,ug/l", "F,9,99,TCE,100,3,ug/l", *rows)]
    rows += ["E,150,99,GW,100,6,Level,lower", "F,9,99,GW,100,4,Level,upper"]
    lines = ["well,x,y,analyte,time,result,units,aquifer", *rows]
    (tmp_path / "lab.csv").write_text("\n".join(lines))
    observed = {"table": "lab.csv", "analyte": "TCE", "heads": {"analyte": "GW"}}
    observed |= {"where": {"aquifer": "upper"}, "leave_out": ["F"]}
    changes = {"observations": observed, "aquifer.fixed_heads": [{"side": "all", "head": "trend"}]}
    trend = load_study(
        write(tmp_path, changes, {"sources.0.x": {"uniform": [5, 70]}})
    ).aquifer.hydraulics.trend
    assert (trend.gradient, trend.direction) == pytest.approx((0.01, 90))


def test_transmissivity_and_cores_become_one_layers_k(tmp_path):
    field = {"aquifer.conductivity": {"measurements": "k.csv"}}
    (tmp_path / "k.csv").write_text("East km,North km,T m2/d\n.01,.01,50\n.05,.02,100\n.1,.1,400\n")
    s = load_study(write(tmp_path, field))
    assert np.exp(s.measurements.ln_k) == pytest.approx([5, 10, 40])
    alone = {"aquifer": {"grid": {"dx": 5, "dy": 5}}, "sources": None, "forecast": None}
    s = load_study(write(tmp_path, alone, field))
    assert (s.units.conductivity, len(s.priors)) == ("m²/d", 4)
    assert s.aquifer.cells.holds(*s.measurements.places.T).all()
    (tmp_path / "k.csv").write_text("x,y,z,k\n9,9,0,1\n9,9,0,4\n9,9,1,10\n50,9,0,3\n70,50,0,3\n")
    assert np.exp(load_study(write(tmp_path, field)).measurements.ln_k[0]) == pytest.approx(6)


@pytest.mark.parametrize(
    ("suffix", "crs"), [("geojson", "EPSG:4326"), ("shp", "EPSG:3857"), ("gpkg", "EPSG:32632")]
)
def test_zones_come_from_any_vector_file_in_any_crs(suffix, crs, tmp_path):
    boxes = [
        shapely.box(500_100, 5_000_050, 500_150, 5_000_075),
        shapely.box(5e5, 5e6, 500_205, 5_000_060),
        shapely.box(5e5, 5_000_060, 500_205, 5_000_100),
    ]
    moved = [
        shapely.geometry.shape(rasterio.warp.transform_geom(UTM["crs"], crs, box)) for box in boxes
    ]
    kinds = [np.array(["Clay lens", "Sand", "sand"], object)]
    pyogrio.raw.write(
        tmp_path / f"zones.{suffix}",
        shapely.to_wkb(moved),
        kinds,
        ["Kind"],
        geometry_type="Polygon",
        crs=crs,
    )
    zones = {"aquifer.zones": {"polygons": f"zones.{suffix}", "field": "kind"}}
    by_zone = {"aquifer.conductivity": {"by_zone": {"sand": 20, "Clay lens": {"uniform": [1, 3]}}}}
    s = load_study(write(tmp_path, UTM, zones, by_zone))
    assert s.aquifer.active.sum() == 41 * 20
    assert (s.k.reshape(25, 41)[10:15, 20:30] == 2).all()
    assert ((s.k == 2).sum(), list(s.priors)) == (50, ["conductivity.zone_clay_lens"])


@pytest.mark.parametrize(("name", "driver"), [("k.tif", "GTiff"), ("k.asc", "AAIGrid")])
def test_a_gis_raster_is_read_at_a_turned_grids_cells(name, driver, tmp_path):
    east, north = np.meshgrid(np.arange(400) - 99.5, 299.5 - np.arange(400))
    place = {"crs": UTM["crs"], "transform": rasterio.Affine(1, 0, 499_900, 0, -1, 5_000_300)}
    with rasterio.open(
        tmp_path / name, "w", driver, 400, 400, 1, dtype="float32", **place
    ) as raster:
        raster.write(np.exp(east / 100 + north / 200), 1)
    s = load_study(
        write(
            tmp_path, UTM, {"aquifer.grid.rotation": 20, "aquifer.conductivity": {"raster": name}}
        )
    )
    exact = (s.aquifer.grid.centres() - (5e5, 5e6)) @ [1 / 100, 1 / 200]
    np.testing.assert_allclose(np.log(s.k), exact, atol=0.005)
