"""Files as people save them, and bad input."""

import numpy as np
import pytest

from plumewise.errors import StudyError
from plumewise.study.load import load_study
from tests.studies import FIELD, SYNTHETIC, study, write

SAMPLES = (
    "well,x,y,time,concentration\nA,90.5,60,150,12.25\nA,90.5,60,300,<0.5\nB,120,70,300,1250\n"
)
SOURCE = {"x": 50, "y": 60, "mass_rate": 1}
OBSERVED = {
    "sources.0.x": {"uniform": [30, 70]},
    "observations": {"table": "samples.csv", "error": {"relative": 0.1}},
}
MEASURED = {"aquifer.conductivity": FIELD | {"measurements": {"table": "k.csv"}}}
TRANSIENT = {"aquifer.periods": [0, 10], "aquifer.storage": {"specific_storage": 1e-4}}
SAVED_AS = {
    "clean": SAMPLES.encode(),
    "excel": ("\ufeff" + SAMPLES.replace("\n", ",,\r\n")).encode(),
    "unicode text": SAMPLES.replace(",", "\t").encode("utf-16"),
    "european": SAMPLES.replace(",", ";").replace(".", ",").replace("1250", "1.250,0").encode(),
    "spaces": SAMPLES.replace(",", "   ").encode(),
    "title": ("Dépôt, round 3\n\n" + SAMPLES.upper().replace("\nB", "\n,,,,\nB")).encode("cp1252"),
    "thousands": SAMPLES.replace("1250", '"1,250"').replace("<", "ND< ").encode(),
    "lab": b"Units,Result,Well ID,Easting,Northing,Time,Flag\nmg/l,1250,B,120,70,300,\n"
    b"UG/L,12250,A,90.5,60,150,J\nppb,500,A,90.5,60,300,U\n",
    "trailing units": b"well,X_km,Y_m,time_d,conc_ug_l,Lab Qual\nA,.0905,60,150,12250,\n"
    b"A,.0905,60,300,500,U\nB,.12,70,300,1.25e6,\n",
    "header units": "well,x (km),y,time,Conc [µg/L]\nA,.0905,60,150,12250\nA,.0905,60,300,<500\n"
    "B,.12,70,300,1.25e6\n".encode(),
}


def test_two_spellings_at_one_place_are_one_well(tmp_path):
    rows = "MW-1,90,60,150,12\nmw 01,90,60,300,14\nMW1,120,70,300,3\n"
    (tmp_path / "samples.csv").write_text("well,x,y,time,concentration\n" + rows)
    sampling = study(OBSERVED, folder=tmp_path).sampling
    assert (sampling.wells, sampling.well.tolist()) == (("MW-1", "MW1"), [0, 0, 1])


def test_a_sample_from_the_future_is_refused(tmp_path):
    (tmp_path / "samples.csv").write_text("well,x,y,date,concentration\nA,90,60,2204-03-25,12\n")
    with pytest.raises(StudyError, match=r"line 2.*2204-03-25 lies in the future"):
        load_study(write(tmp_path, OBSERVED, {"sources.0.start": "2018-01-01", "forecast": None}))


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(form, tmp_path):
    (tmp_path / "samples.csv").write_bytes(SAVED_AS[form])
    s = study(OBSERVED, folder=tmp_path)
    assert s.sampling.wells == ("A", "B")
    np.testing.assert_allclose(s.sampling.places, [[90.5, 60], [120, 70]])
    np.testing.assert_allclose(s.sampling.time, [150, 300, 300])
    np.testing.assert_allclose(s.results.concentration, [12.25, 0.5, 1250])
    assert s.results.non_detect.tolist() == [False, True, False]


def refusal(path):
    with pytest.raises(StudyError) as raised:
        load_study(path)
    assert str(path) in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAMPLES.replace("time", "when"), "no column for 'time'"),
        (SAMPLES.replace("<0.5", "ND"), "line 3: the non-detect 'ND' has no limit"),
        (SAMPLES.replace("12.25", "12,25"), "line 2: 6 values under 5 headers"),
        (SAMPLES.replace("12.25", ">9 U"), "line 2: this result is marked as both below and"),
        (SAMPLES.replace("12.25", "inf"), "not a number"),
        (SAMPLES.replace("120", "1200"), "line 4: well B at (1200, 70) is outside the aquifer"),
        (SAMPLES.replace("B", "A"), "well A has another place on line 2"),
        (SAMPLES.replace("150", "2020-01-02"), "the study's times are numbers"),
        ("well;x;y;time;concentration\nA;90;60;150;1,250\n", "decimal mark or a thousands mark"),
        (
            "well,x,y,time,conc,analyte\nA,9,6,1,1,TCE\nA,9,6,1,2,PCE\n",
            "choose one with `analyte:`",
        ),
        ("well,x,y,time,conc (kg)\nA,9,6,1,1\n", "'kg' is not a unit that converts to mg/L"),
        ("well,x,y,time,conc,Remark\nA,9,6,1,1,U\n", "'Remark' seems to hold non-detect flags"),
        ("well,x,y,time,conc,Einheit\nA,9,6,1,1,ug/L\n", "'Einheit' seems to hold units"),
        ("well,x,y,time,conc,Test\nA,9,6,1,1,TCE\nA,9,6,1,2,PCE\n", "several analytes"),
        (SAMPLES.replace("12.25", "-9999"), "line 2: -9999 looks like a code"),
        ("", "is empty"),
    ],
)
def test_a_bad_table_names_its_line(text, message, tmp_path):
    (tmp_path / "samples.csv").write_text(text)
    assert message in refusal(write(tmp_path, OBSERVED))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"aquifer.porosty": 0.3, "aquifer.porosity": None}, "did you mean 'porosity'?"),
        ({"sources.0.x": {"unifrom": [1, 2]}}, "sources[0].x.unifrom: unknown key; did you mean"),
        ({"aquifer.porosity": 30}, "aquifer.porosity: this is 30, but must be from"),
        ({"aquifer.conductivity": 0}, "aquifer.conductivity: this should be greater than 0"),
        ({"aquifer.conductivity": {"raster": "none.csv"}}, "cannot read"),
        ({"aquifer.conductivity": {"by_zone": {2: 5}}}, "zone 1 has no K"),
        ({"aquifer.fixed_heads": None}, "no fixed head"),
        ({"aquifer.grid.nx": 10**6}, "past the limit"),
        ({"aquifer.top": -20}, "must lie above bottom"),
        ({"sources.0.x": 500}, "source tank at (500, 62.5) is outside the aquifer"),
        ({"sources.0.x": {"uniform": [-10, 50]}}, "outside the aquifer"),
        ({"sources.0.x": {"uniform": [70, 30]}}, "inverted"),
        ({"sources.0.end": -5}, "must end after it starts"),
        ({"sources.0.water_rate": 1}, "either mass_rate"),
        ({"name": "../elsewhere"}, "cannot name a folder"),
        ({"units": {"length": "kg"}}, "units.length"),
        ({"prior_sets": {"a": {"tank.y": {"uniform": [1, 2]}}}}, "no such prior"),
        (SYNTHETIC | {"synthetic.truth": {"tank.x": 48}}, "a true value for tank.mass_rate"),
        ({"aquifer.periods": [0, 10]}, "both periods and storage"),
        ({"aquifer.recharge": {"by_period": [1, 2]}}, "2 values for 1 periods"),
        (TRANSIENT | {"engine": "builtin"}, "steady flow only"),
        ({"engine": {"name": "mt3dms", "flow_program": "absent"}}, "no program absent"),
        (SYNTHETIC | {"engine": "mf6", "emulator": "table"}, "here the engine is mf6"),
        ({"sensitivity": {}}, "applies to the fit of samples"),
        (
            SYNTHETIC | {"sources.0.x": {"uniform": [47, 49]}, "sensitivity": {"relative": True}},
            "map coordinates",
        ),
        (TRANSIENT | {"observations": {"heads": "h.csv"}}, "fitted in steady flow only"),
        (
            {"sources": [SOURCE | {"name": f"s{n}", "probability": 0.1} for n in range(21)]},
            "the limit is 20 suspects",
        ),
        ({"sources.0.residual": {"fraction": 0.1}}, "a residual follows the source"),
        ({"forecast.receptors": {"far": [900, 0]}}, "receptor far at (900, 0) is outside"),
        ({"aquifer.conductivity": FIELD | {"mean": 15}}, "For K = 15, write 2.71"),
        ({"drilling": {}}, "needs samples and a forecast"),
    ],
)
def test_a_bad_study_names_the_place_and_the_mend(changes, message, tmp_path):
    assert message in refusal(write(tmp_path, changes))


def test_the_line_is_that_of_the_key(tmp_path):
    path = write(tmp_path, {"aquifer.porosity": "thirty"})
    line = path.read_text().splitlines().index("  porosity: thirty") + 1
    assert f"line {line}, aquifer.porosity" in refusal(path)


@pytest.mark.parametrize(
    ("extra", "message"), [("name: again", "given twice"), ("a: [1", "not valid YAML")]
)
def test_bad_yaml(extra, message, tmp_path):
    path = write(tmp_path)
    path.write_text(path.read_text() + extra)
    assert message in refusal(path)


def test_conductivity_is_converted_and_repeats_are_averaged(tmp_path):
    (tmp_path / "k.csv").write_text("x,y,K (m/s)\n10,10,1e-4\n10,10,4e-4\n50,20,1e-5\n")
    ln_k = study(MEASURED, folder=tmp_path).measurements.ln_k
    np.testing.assert_allclose(np.exp(ln_k), [17.28, 0.864])
    (tmp_path / "k.csv").write_text("x,y,k\n10,10,1e-4\n")
    assert "If the table is in another unit" in refusal(write(tmp_path, MEASURED))
    (tmp_path / "k.csv").write_text("x,y,k\n10,10,3\n50,20,0\n")
    assert "line 3: K is 0" in refusal(write(tmp_path, MEASURED))


@pytest.mark.parametrize(
    "text", ["1,2,3\n4,5.5,6\n", "K in m/d\n1;2;3\n\n4;5,5;6;\n", " 1  2 3\n4 5.5 6"]
)
def test_a_rasters_first_row_is_north(text, tmp_path):
    (tmp_path / "k.txt").write_text(text)
    grid = {"nx": 3, "ny": 2, "dx": 50, "dy": 50}
    s = study({"aquifer.grid": grid, "aquifer.conductivity": {"raster": "k.txt"}}, folder=tmp_path)
    assert s.k.tolist() == [4, 5.5, 6, 1, 2, 3]


def test_a_part_with_no_fixed_head_is_refused(tmp_path):
    (tmp_path / "zones.txt").write_text("1 0 1 0 1\n1 0 0 0 1\n")
    changes = {"aquifer.grid": {"nx": 5, "ny": 2, "dx": 60, "dy": 60}}
    path = write(tmp_path, changes, {"aquifer.zones": {"raster": "zones.txt"}})
    assert "row 1, column 3 are cut off" in refusal(path)


def test_scenarios_cross_prior_sets_with_noise_levels():
    sets = {"prior_sets": {"wide": {}, "near": {"tank.x": {"normal": [48, 30]}}}}
    s = study(SYNTHETIC, sets, {"synthetic.noise_levels": [0, 0.04]})
    assert list(s.scenarios) == ["wide_tau-0", "wide_tau-0.04", "near_tau-0", "near_tau-0.04"]
    prior = s.scenarios["near_tau-0"].space.priors["tank.x"]
    assert (prior.low, prior.high, prior.sd) == (0, 205, 30)


@pytest.mark.parametrize(("concentration", "mass"), [("ug/L", "mg"), ("kg/m3", "kg"), ("ppm", "g")])
def test_mass_is_concentration_times_volume(concentration, mass):
    assert study({"units": {"concentration": concentration}}).units.mass == mass


def test_a_source_that_changes_the_flow_gets_a_surrogate():
    injecting = {
        "sources.0.mass_rate": None,
        "sources.0.water_rate": 1,
        "sources.0.concentration": 9,
    }
    assert study(SYNTHETIC).plan.emulator == "table"
    assert study(SYNTHETIC, injecting, {"synthetic.truth": {"tank.x": 48}}).plan.emulator == "auto"


def test_heads_are_converted_and_depths_are_refused(tmp_path):
    heads = {
        "aquifer.conductivity": FIELD,
        "observations": {"heads": {"table": "h.csv", "error": 0.1}},
    }
    (tmp_path / "h.csv").write_text("Well;X;Y;Water level (ft)\nA;50;50;2,5\n")
    s = study(heads, folder=tmp_path)
    assert (s.file.is_joint, s.heads.head.tolist()) == (True, [pytest.approx(0.762)])
    (tmp_path / "h.csv").write_text("well,x,y,head\nA,50,50,7.5\n")
    assert "not depths" in refusal(write(tmp_path, heads))


def test_a_bare_key_asks_for_its_defaults(tmp_path):
    path = write(tmp_path, SYNTHETIC)
    path.write_text(path.read_text() + "sensitivity:\n")
    assert load_study(path).file.sensitivity.strata == 1000


def test_the_first_release_is_that_of_the_earliest_prior_set():
    sets = {"late": {}, "early": {"tank.start": {"uniform": [-900, 9]}}}
    assert study({"sources.0.start": {"uniform": [0, 9]}, "prior_sets": sets}).first_release == -900
