"""A user's model is read as MODFLOW reads it."""

import os
import struct
import subprocess

import flopy
import numpy as np
import pytest

from plumewise.batch import Batch
from plumewise.engines import mf6_install
from plumewise.errors import StudyError
from plumewise.forecast.ensemble import run_batch
from plumewise.forecast.realizations import Realization
from plumewise.jobs import division
from plumewise.site.modflow.syntax import number
from plumewise.study.load import load_study
from tests.test_reading import refusal
from tests.typed_models import (
    SOLVER,
    areal,
    arrays,
    block,
    listed,
    own_transport,
    simulator_of,
    storage,
    strip,
    timing,
    typed_study,
)

FLOW = strip((12, 11))
K = 1.0 + np.arange(100) % 7
K_ROWS = [" ".join(map(str, row)) for row in K.reshape(5, 20)]
WELL = block("DIMENSIONS", "MAXBOUND 3") + block("PERIOD 1", "OPEN/CLOSE w.txt")
BINARY_HEADER = struct.pack("2i2d16s3i", 1, 1, 1, 1, b"K", 20, 5, 1)


def npf(*lines):
    return block("GRIDDATA", "icelltype", "CONSTANT 0", *lines)


def plain_heads(folder):
    """Those of MODFLOW itself, run on the user's files."""
    names = folder / "m.nam"
    names.write_text(names.read_text().replace("END PACKAGES", "OC6 m.oc\nEND PACKAGES"))
    saving = block("OPTIONS", "HEAD FILEOUT m.hds") + block("PERIOD 1", "SAVE HEAD LAST")
    (folder / "m.oc").write_text(saving)
    subprocess.run([mf6_install.find_mf6()], cwd=folder, check=True, capture_output=True)
    with flopy.utils.HeadFile(folder / "m.hds") as file:
        return file.get_data().ravel()


SPELLINGS = {
    "factor 0": {"m.npf": npf("k", "INTERNAL FACTOR 0", *K_ROWS)},
    "words after rows": {"m.npf": npf("k LAYERED", "INTERNAL", *(f"{r} 9 9" for r in K_ROWS))},
    "repeats and Fortran exponents": {
        "m.npf": npf("k", "INTERNAL FACTOR 1.0-1", ",".join(f"1*{k}D1" for k in K))
    },
    "a comment that names a file": {
        "m.npf": npf("k", "OPEN/CLOSE k.txt # was OPEN/CLOSE old.txt", "! TS6 FILEIN no.ts"),
        "k.txt": "\n".join(K_ROWS),
    },
    "a quoted path": {
        "m.npf": npf("k", "OPEN/CLOSE 'Run #2/é k.txt' FACTOR 2"),
        "Run #2/é k.txt": "\n".join(map(str, K / 2)),
    },
    "binary": {
        "m.npf": npf("k", "OPEN/CLOSE k.bin (BINARY)"),
        "k.bin": BINARY_HEADER + K.tobytes(),
    },
    "text between blocks": {"m.npf": "OPEN/CLOSE no.txt\n" + npf("k", "INTERNAL", *K_ROWS)},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_k_is_the_same_however_it_is_written(spelling, tmp_path):
    s, simulator = simulator_of(typed_study(tmp_path, FLOW | SPELLINGS[spelling]))
    np.testing.assert_allclose(s.k, K)
    np.testing.assert_allclose(simulator.state["head"], plain_heads(tmp_path / "model"), atol=1e-6)


GRID_WELL = block("PERIOD 1", "q", "INTERNAL", "54*3e30 -5 45*3e30")
FILES = {
    "a package in a quoted folder": (
        [],
        {
            "Run #2/m.npf": FLOW["m.npf"],
            "m.nam": block(
                "PACKAGES", "DIS6 m.dis", "IC6 m.ic", "NPF6 'Run #2/m.npf'", "CHD6 m.chd"
            ),
        },
    ),
    "comments in a list": ([54], {"m.wel": WELL, "w.txt": "// wells\n! more\n1 3 15 -5"}),
    "a list with only a header": ([], {"m.wel": WELL, "w.txt": "#k,i,j,q"}),
    "a binary list": (
        [54],
        {
            "m.wel": WELL.replace("w.txt", "w.bin (BINARY)"),
            "w.bin": struct.pack("=3id", 1, 3, 15, -5),
        },
    ),
    "periods in a file": ([], {"m.tdis": timing("OPEN/CLOSE per.txt"), "per.txt": "1.0 1 1.0"}),
    "a grid array": ([54], {"m.wel": block("OPTIONS", "READARRAYGRID") + GRID_WELL}),
}


@pytest.mark.parametrize("case", FILES)
def test_valid_input_gives_modflows_own_heads(case, tmp_path):
    wells, files = FILES[case]
    s, simulator = simulator_of(typed_study(tmp_path, FLOW | files))
    assert list(s.aquifer.own.boundaries.get("WEL", [])) == wells
    np.testing.assert_allclose(simulator.state["head"], plain_heads(tmp_path / "model"), atol=1e-6)


def test_a_number_may_have_lost_the_letter_of_its_exponent():
    assert [number(w) for w in ("0.50447784-218", "-1.5+3", "2d-1")] == [
        0.50447784e-218,
        -1500,
        0.2,
    ]


def test_a_unit_is_its_first_word(tmp_path):
    feet = FLOW | {"m.dis": FLOW["m.dis"].replace("meters", "FEET   state plane")}
    changes = {"units": {"length": "m"}, "sources.0.y": 5}
    assert load_study(typed_study(tmp_path, feet, changes)).aquifer.grid.dx == pytest.approx(3.048)


def test_solver_keywords_that_were_renamed_still_work(tmp_path):
    old = SOLVER.replace("DVCLOSE", "HCLOSE").replace("END NON", "OUTER_RCLOSEBND 0.1\nEND NON")
    head = simulator_of(typed_study(tmp_path, FLOW | {"m.ims": old}))[1].state["head"]
    np.testing.assert_allclose(head[:20], np.linspace(12, 11, 20), atol=1e-6)


def test_output_that_a_model_asks_for_is_not_written(tmp_path):
    options = block("OPTIONS", "OPEN/CLOSE options.txt")
    files = {"m.ims": options + SOLVER.partition("END OPTIONS")[2]}
    files["options.txt"] = f"CSV_OUTER_OUTPUT FILEOUT {tmp_path / 'mine.csv'}"
    simulator_of(typed_study(tmp_path, FLOW | files))
    assert not (tmp_path / "mine.csv").exists()


def test_periods_that_repeat_themselves_are_steady(tmp_path):
    twice = {"m.tdis": timing("1 1 1", "1 1 1")}
    same = strip((12, 11), (12.0, 11.0))["m.chd"].replace("11.0", "1.1E1")
    model = load_study(typed_study(tmp_path, FLOW | twice | {"m.chd": same})).aquifer.own
    assert (model.steady, model.span) == (True, (0, 500))
    for first, steady in (("STEADY-STATE", True), ("TRANSIENT", False)):
        stored = {"m.tdis": timing("1 1 1", "600 5 1"), "m.sto": storage(first, "TRANSIENT")}
        assert load_study(typed_study(tmp_path, FLOW | stored)).aquifer.own.steady == steady
    for changed in (
        {"m.chd": strip((12, 11), (12, 10))["m.chd"]},
        {"m.wel": listed(["1 3 9 -1"], [])},
    ):
        assert "transient and ends at 2 d" in refusal(typed_study(tmp_path, FLOW | twice | changed))


@pytest.mark.parametrize("value", [0, 3])
@pytest.mark.parametrize("kind", ["list", "array", "file"])
def test_concentrations_of_zero_are_no_solute(kind, value, tmp_path):
    files = FLOW | {"m.wel": listed([f"1 1 9 1 {value}"], options=["AUXILIARY c"])}
    files |= {"m.rch": areal(["AUXILIARY c"], recharge=1e-4, c=value)}
    files |= own_transport(FLOW, {"list": ["wel AUX c"], "array": ["rch AUX c"], "file": []}[kind])
    if kind == "file":
        files["t.ssm"] += block("FILEINPUT", "wel SPC6 FILEIN c.spc")
        files["c.spc"] = listed([f"1 CONCENTRATION {value}"])
    assert load_study(typed_study(tmp_path, files)).aquifer.own.has_sources == bool(value)


def test_an_older_modflow_is_told_of_its_converter(tmp_path):
    path = typed_study(tmp_path, FLOW | {"old.nam": "LIST 2 old.lst\nBAS6 1 old.bas\n"})
    (tmp_path / "model/mfsim.nam").unlink()
    assert "convert it with mf5to6" in refusal(path)


def test_an_exchange_within_one_model_is_not_dropped(tmp_path):
    path, names = typed_study(tmp_path, FLOW), tmp_path / "model/mfsim.nam"
    names.write_text(names.read_text().replace("END EXCH", "GWF6-GWF6 t.exg flow flow\nEND EXCH"))
    assert "an exchange with itself" in refusal(path)


def test_a_malformed_array_names_its_file(tmp_path):
    path = typed_study(tmp_path, FLOW | {"m.npf": npf("k", "INTERNAL", "1 2 3")})
    assert "m.npf (it ends too soon)" in refusal(path)


def test_an_old_mf6_on_the_path_is_passed_over(tmp_path, monkeypatch):
    for version in ("6.6.3", "6.7.0"):
        (program := tmp_path / version / "mf6").parent.mkdir()
        program.write_text(f"#!/bin/sh\necho 'mf6: {version} 09/29/2025'\n")
        program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / '6.6.3'}{os.pathsep}{tmp_path / '6.7.0'}")
    assert mf6_install.find_mf6() == str(program)


def test_a_named_well_draws_from_its_cells_by_their_flow(tmp_path):
    files = strip((12, 11), levels=(10, 5, 0))
    files["m.npf"] = npf("k LAYERED", "CONSTANT 30", "CONSTANT 10", "k33", "CONSTANT 1e5")
    lines = ["1 2 9 -1 Supply", "1 2 9 -7 other", "2 2 9 -3 supply", "1 1 4 2 'in jection'"]
    files["m.wel"] = listed(lines, options=["BOUNDNAMES"])
    files["m.maw"] = (
        block("OPTIONS", "BOUNDNAMES")
        + block("DIMENSIONS", "NMAWWELLS 2")
        + block("PACKAGEDATA", "1 0.1 0 12 THIEM 1 first", "2 0.1 0 12 THIEM 2 deep")
        + block("CONNECTIONDATA", *(f"{w} 4 15 10 0 0 0" for w in ("1 1 1", "2 1 1", "2 2 2")))
        + block("PERIOD 1", "1 RATE -9", "2 RATE -4")
    )
    pumps = {"forecast.receptors": {"a": {"pump": "supply"}, "b": {"pump": "deep"}}}
    s, simulator = simulator_of(typed_study(tmp_path, files, pumps))
    supply, deep = simulator.with_pump_shares(division.watch(s)).receptors.values()
    np.testing.assert_array_equal(supply.points, [[85, 35, n, np.nan, np.nan] for n in (1, 2)])
    assert supply.shares == pytest.approx([0.25, 0.75])
    assert deep.shares == pytest.approx([0.75, 0.25], abs=1e-3)  # as their K

    def study_of(pump):
        return typed_study(tmp_path, files, {"forecast.receptors": {"a": {"pump": pump}}})

    with pytest.raises(StudyError, match="draws no water"):
        simulator.with_pump_shares(division.watch(load_study(study_of("in jection"))))
    assert "DEEP, FIRST, IN JECTION, OTHER, SUPPLY" in refusal(study_of("suply"))


def test_a_pump_that_catches_two_sources_shares_them_by_their_mass(tmp_path):
    files = strip((11, 11)) | {"m.wel": listed(["1 3 10 -400 supply"], options=["BOUNDNAMES"])}
    sources = [
        {"name": "west", "x": 65, "y": 25, "mass_rate": 300},
        {"name": "east", "x": 125, "y": 25, "mass_rate": 100},
    ]
    receptors = {"supply": {"pump": "supply"}, "fence": {"line": [[85, 1], [85, 49]]}}
    path = typed_study(tmp_path, files, {"sources": sources, "forecast.receptors": receptors})
    s, simulator = simulator_of(path)
    run = Realization(np.empty(0), simulator, s.k, s.reference_releases(), False)
    found = run_batch(Batch(1, "base", 0, 1), [run], s.space, s.key_times, division.watch(s))
    assert found.history[0, 0, -1] == pytest.approx(400 / 400, rel=0.02)
    shares = found.arrived[0] / found.arrived[0].sum("source")
    assert shares[0, 0] == pytest.approx(0.75, abs=0.02)
    assert shares[0, 1] > 0.95


def test_mass_and_discharge_are_in_the_studys_units(tmp_path):
    files, foot = strip((12, 11)), 0.3048
    files["m.chd"] = listed([f"1 {row} 1 16" for row in range(1, 6)])
    files["m.riv"] = listed([f"1 {row} 20 11 500 9" for row in range(1, 6)])
    fence = {"fence": {"line": [[120 / foot, 0.1], [120 / foot, 49.9 / foot]]}}
    changes = {"units": {"length": "ft"}, "sources.0.x": 45 / foot, "sources.0.y": 25 / foot}
    changes |= {"forecast": {"times": [10, 900], "receptors": fence}}
    s, simulator = simulator_of(typed_study(tmp_path, files, changes))
    run = Realization(np.empty(0), simulator, s.k, s.reference_releases(), False)
    found = run_batch(Batch(1, "base", 0, 1), [run], s.space, s.key_times, division.watch(s))
    assert found.mass[0, 0] == pytest.approx(10 * 100, rel=0.01)
    assert found.to_rivers[0].values == pytest.approx([0, 100], abs=3)
    assert found.crossing[0, 0].values == pytest.approx([0, 100], abs=3)


def test_a_random_field_is_refused_only_where_it_cannot_scale_k(tmp_path):
    files = {"m.npf": block("OPTIONS", "TVK6 FILEIN m.tvk") + arrays(icelltype=0, k=10)}
    files["m.tvk"] = block("OPTIONS", "TS6 FILEIN k.ts") + block("PERIOD 1", "1 1 2 K rising")
    files |= {"k.ts": "", "m.tdis": timing("500 1 1")}
    assert not load_study(typed_study(tmp_path, FLOW | files)).aquifer.own.steady
    field = {"aquifer.conductivity": {"variance": 0.2, "length": 50}}
    assert "TVK6" in refusal(typed_study(tmp_path, FLOW | files, field))
