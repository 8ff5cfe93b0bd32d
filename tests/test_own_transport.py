"""Transport on a user's model. Unless a test says otherwise, numbers are plain MODFLOW's."""

import os

import numpy as np
import pandas as pd
import pytest

from plumewise.cli.trial import try_own_model
from plumewise.engines.mf6_install import find_mf6
from plumewise.engines.modflow import inputs, linking
from plumewise.engines.steps import Mixing
from plumewise.errors import EngineError
from plumewise.jobs.resources import request
from plumewise.responses.backward import backward_response, disagreement, joined_table
from plumewise.responses.reach import table_reach
from plumewise.study.load import load_study
from tests.studies import plumewise
from tests.typed_models import (
    areal,
    arrays,
    block,
    forecast,
    listed,
    own_transport,
    point,
    simulator_of,
    storage,
    strip,
    timing,
    typed_study,
)

FLOW = strip((12, 11))
WIDE = strip((11, 9), rows=7, columns=30, levels=(5, 0))
IN_WIDE = {"sources.0.y": 35, "forecast.times": [1500]}
SPREADING = {"aquifer.dispersivity.transverse": 2}
UNDER_A_WATER_TABLE = {"levels": (20, 10, 0), "convertible": 1}
EVAPORATING = strip((9, 8), convertible=1) | {"m.evt": areal(surface=10, rate=0.0008, depth=4)}
SAMPLED = {
    "sources.0.mass_rate": {"loguniform": [10, 1000]},
    "observations": {"table": "samples.csv", "error": {"relative": 0.1}},
    "forecast": None,
}


def test_a_dry_layer_does_not_shrink_the_plume(tmp_path):
    files = strip((9, 8), **UNDER_A_WATER_TABLE)
    files |= {"m.rch": areal(recharge=0.0003), "m.ic": arrays(strt=13)}
    maps, _ = forecast(typed_study(tmp_path, files, {"forecast.times": [550]}))
    assert maps[0, 1, 2, [4, 8]] == pytest.approx([16.49, 9.77], rel=0.005)


def test_nor_does_flow_that_ends_at_rest(tmp_path):
    files = strip((12, 12)) | {"m.tdis": timing("365 50 1", "365 50 1")}
    files |= {"m.sto": storage("TRANSIENT"), "m.wel": listed(["1 3 12 -20"], ["1 3 12 0"])}
    maps, _ = forecast(typed_study(tmp_path, files, {"forecast.times": [300, 730]}))
    assert maps[:, 0, 2, 4] == pytest.approx([32.2, 180], rel=0.005)


def test_each_of_many_maps_is_that_of_its_time(tmp_path):
    times = [433, *range(30, 1501, 30)]
    path = typed_study(tmp_path, WIDE, IN_WIDE, SPREADING, {"forecast.times": times})
    many, _ = forecast(path)
    one, _ = forecast(typed_study(tmp_path, WIDE, IN_WIDE, SPREADING, {"forecast.times": [433]}))
    assert len(many) == 51
    np.testing.assert_allclose(many[14], one[0], atol=0.005)
    assert many[-1, 0, 3, 20] == pytest.approx(4.907, rel=0.002)


def test_a_cell_that_the_plume_never_reaches_holds_nothing(tmp_path):
    far = {"sources.0.x": 905, "sources.0.y": 5}
    path = typed_study(tmp_path, strip((12, 11), rows=1, columns=100), far)
    s, simulator = simulator_of(path)
    seen = simulator.at_points(s.k, s.reference_releases(), np.array([1.0, 100]), point(5, 5))
    assert (seen < 1e-30).all()


@pytest.mark.parametrize(
    ("takes", "expected"), [(False, [11.49, 7.96, 6.59]), (True, [10.97, 7.19, 5.65])]
)
def test_evapotranspiration_leaves_solute_unless_told_not_to(takes, expected, tmp_path):
    changes = {"forecast.times": [3000], "aquifer.evapotranspiration_takes_solute": takes or None}
    maps, _ = forecast(typed_study(tmp_path, EVAPORATING, changes))
    assert maps[0, 0, 2, [7, 12, 17]] == pytest.approx(expected, rel=0.002)


@pytest.mark.parametrize("coupled", [False, True])
def test_so_it_does_in_the_models_own_transport(coupled, tmp_path):
    files = EVAPORATING | own_transport(EVAPORATING) | {"t.dsp": arrays(alh=10, ath1=1)}
    if coupled:  # by a density that does not change
        files["m.buy"] = block("DIMENSIONS", "NRHOSPECIES 1") + block("PACKAGEDATA", "1 0 0 salt c")
    changes = {"forecast.times": [3000], "engine": {"time_step": 100}}
    maps, _ = forecast(typed_study(tmp_path, files, changes))
    assert maps[0, 0, 2, [7, 12, 17]] == pytest.approx([11.49, 7.96, 6.59], rel=0.005)


def test_a_mixed_condition_is_seen_in_an_external_file(tmp_path):
    files = strip((10, 9.2), rows=7, columns=30, levels=(5, 0))
    files |= own_transport(files, ["OPEN/CLOSE sources.txt"]) | {"sources.txt": "evt AUXMIXED c"}
    files["m.evt"] = areal(["AUXILIARY c"], surface=9, rate=0.0006, depth=2, c=0)
    path = typed_study(tmp_path, files, IN_WIDE)
    assert "mixed condition" in load_study(path).aquifer.own.obstacle
    assert forecast(path)[0][0, 0, 3, 20] == pytest.approx(8.85, rel=0.01)


def moving_water_table(first, second, **kind):
    heads = [(level, level - 0.1) for level in (first, first, second)]
    return strip(*heads, k=5, **{"convertible": 1} | kind) | {
        "m.tdis": timing("1 1 1", "100 20 1", "200 40 1"),
        "m.sto": storage("STEADY-STATE", "TRANSIENT", convertible=1, ss=1e-6, sy=0.05),
    }


SPILL = {
    "sources.0": {"name": "leak", "x": 85, "y": 25, "mass_rate": 100, "start": 1, "end": 51},
    "forecast.times": [301],
}
NARROW = {"aquifer.dispersivity": {"longitudinal": 1, "transverse": 0.1}}


@pytest.mark.parametrize(
    ("heads", "levels", "retardation"),
    [((6, 9), (10, 0), 1), ((9, 6), (10, 0), 3), ((9, 6), (10, 7, 0), 1)],
    ids=["rises", "falls", "leaves the source's layer"],
)
def test_a_moving_water_table_keeps_the_mass(heads, levels, retardation, tmp_path):
    files = moving_water_table(*heads, levels=levels)
    changes = {"aquifer.retardation": retardation, "aquifer.dispersivity.vertical": 1}
    maps, head = forecast(typed_study(tmp_path, files, SPILL, NARROW, changes, options=["NEWTON"]))
    mass = (maps[0, -1] * head[-1]).sum() * 100 * 0.25 * retardation
    assert mass == pytest.approx(5000, rel=0.002)


def test_so_it_does_where_the_models_own_transport_sorbs(tmp_path):
    files = moving_water_table(6, 9)
    files |= own_transport(files, bulk_density=2, distcoef=0.25) | {"t.dsp": arrays(alh=1, ath1=1)}
    maps, head = forecast(typed_study(tmp_path, files, SPILL, options=["NEWTON"]))
    assert (maps[0] * head).sum() * 100 * 0.75 == pytest.approx(5000, rel=0.002)


@pytest.mark.parametrize("rows", [1, 3], ids=["a strip", "a channel"])
def test_cells_in_a_line_carry_a_plume(rows, tmp_path):
    files = strip((20, 11), rows=1, columns=60, size=50, levels=(25, 0), k=50, convertible=1)
    files["m.rch"] = areal(recharge=0.001)
    if rows == 3:  # One further cell, far upstream, takes the others out of a line.
        inside = "idomain\nINTERNAL\n60*1 1 119*0\nEND GRID"
        files["m.dis"] = files["m.dis"].replace("NROW 1", "NROW 3").replace("END GRID", inside)
    changes = {"aquifer.dispersivity": {"longitudinal": 100, "transverse": 10}}
    changes |= {"sources.0.x": 1475, "sources.0.y": 50 * rows - 25, "forecast.times": [3650]}
    assert forecast(typed_study(tmp_path, files, changes))[0].max() == pytest.approx(0.817, 0.002)


def test_a_period_of_no_length_only_sets_the_first_heads(tmp_path):
    files = FLOW | {
        "m.sto": storage("STEADY-STATE", "TRANSIENT"),
        "m.wel": listed([], ["1 3 15 -5"]),
    }
    none, brief = (
        forecast(typed_study(tmp_path, files | {"m.tdis": timing(first, "600 10 1")}))[0]
        for first in ("0 1 1", "1e-3 1 1")
    )
    np.testing.assert_allclose(none, brief, atol=1e-3)
    assert none.max() > 13


def test_another_k_also_scales_what_tvk_sets(tmp_path):
    cells = [f"1 {row + 1} {column + 1} K 10" for row, column in np.ndindex(7, 30)]
    files = {"m.npf": block("OPTIONS", "TVK6 FILEIN m.tvk") + arrays(icelltype=0, k=1)}
    files["m.tvk"] = block("PERIOD 1", *cells)
    s, simulator = simulator_of(typed_study(tmp_path, WIDE | files, IN_WIDE, SPREADING))
    assert (s.k == 10).all()
    seen = simulator.at_points(3 * s.k, s.reference_releases(), s.key_times, point(205, 35))
    assert seen[0, 0] == pytest.approx(1.642, rel=0.002)


def test_coarse_steps_of_the_models_own_do_not_flatten_a_peak(tmp_path):
    files = WIDE | own_transport(WIDE, ["wel AUX c"]) | {"m.tdis": timing("3000 20 1")}
    files["m.wel"] = listed(["1 1 25 -0.001 0"], options=["AUXILIARY c"])
    s, simulator = simulator_of(typed_study(tmp_path, files, IN_WIDE, {"sources.0.end": 60}))
    seen = simulator.at_points(s.k, s.reference_releases(), np.arange(1500.0), point(205, 35))
    assert seen.max() == pytest.approx(0.579, rel=0.01)


@pytest.mark.parametrize("transient", [False, True])
def test_a_spill_of_a_day_is_resolved_in_a_century(transient, tmp_path):
    """The closed form is that of a pulse in a column, where the water moves 1 m a day."""
    files = strip((12, 10), rows=1, columns=101, size=2, k=25)
    if transient:
        files |= {"m.tdis": timing("18000 3 1.5", "18500 1 1"), "m.wel": listed([], ["1 1 99 0"])}
    spill = {"name": "spill", "x": 61, "y": 1, "mass_rate": 1000, "start": 7000, "end": 7001}
    s, simulator = simulator_of(
        typed_study(tmp_path, files, {"sources.0": spill, "forecast.times": [36500]})
    )
    age = np.linspace(1, 300, 3000)
    times = np.r_[7000.5 + age, 36500]
    seen = simulator.at_points(s.k, s.reference_releases(), times, point(121, 1))[:-1, 0]
    exact = 1000 / 5 * np.exp(-((60 - age) ** 2) / (40 * age)) / np.sqrt(40 * np.pi * age)
    assert seen.max() == pytest.approx(exact.max(), rel=0.04)
    assert age[seen.argmax()] == pytest.approx(age[exact.argmax()], rel=0.04)


def test_solute_of_the_models_own_keeps_its_periods(tmp_path):
    """The study's source splits the first period. The model's still starts with the second."""
    files = FLOW | own_transport(FLOW) | {"m.tdis": timing("300 30 1", "300 30 1")}
    files["t.src"] = listed([], ["1 3 5 100"])
    changes = {"sources.0.start": 100, "sources.0.mass_rate": 1e-9, "forecast.times": [300, 500]}
    own, _ = forecast(typed_study(tmp_path, files, changes))
    del files["t.src"]
    studied, _ = forecast(typed_study(tmp_path, files, {"sources.0.start": 300}))
    assert own[0].max() < 1e-6
    np.testing.assert_allclose(own[1], studied[0], atol=0.01 * studied.max())


def halve_loads(monkeypatch):
    write = inputs.write_list
    monkeypatch.setattr(inputs, "write_list", lambda *given: write(*given[:3], given[3] / 2))


def loosen_solver(monkeypatch):
    monkeypatch.setattr(Mixing, "peak", lambda *_: 1e15)


def leave_storage_alone(monkeypatch):
    monkeypatch.setattr(linking, "STILL", np.inf)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (halve_loads, "took in differs from what was released by -50.0%"),
        (loosen_solver, "fails its mass balance"),
        (leave_storage_alone, "mass in the plume differs"),
    ],
)
def test_a_run_that_loses_or_makes_mass_is_stopped(fault, message, tmp_path, monkeypatch):
    files = WIDE if fault is loosen_solver else moving_water_table(6, 9)
    path = typed_study(tmp_path, files, SPILL, {"engine": {"time_step": 30}})
    fault(monkeypatch)
    with pytest.raises(EngineError, match=message):
        forecast(path)


def test_so_is_a_backward_run(tmp_path, monkeypatch):
    _, simulator = simulator_of(typed_study(tmp_path, FLOW))
    halve_loads(monkeypatch)
    with pytest.raises(EngineError, match="fails its mass balance"):
        simulator.step_response(point(85, 25)[0], 500, np.array([44]), np.array([500.0]))


def changing_layers(folder, *heads, sample=9.01, **files):
    files = strip(*heads, **UNDER_A_WATER_TABLE) | files
    files |= {"m.tdis": timing("300 1 1", "300 1 1"), "m.wel": listed(["2 2 16 -3"])}
    rewetting = block("OPTIONS", "REWET WETFCT 1 IWETIT 1 IHDWET 0")
    files["m.npf"] = rewetting + arrays(icelltype=1, k=10, wetdry=-0.1)
    (folder / "samples.csv").write_text(
        f"well,x,y,layer,time,concentration\nA,85,25,2,550,{sample}"
    )
    return typed_study(folder, files, SAMPLED, {"sources.0.layer": 2})


@pytest.mark.parametrize(
    ("heads", "sample"),
    [([(13, 12), (9, 8)], 9.01), ([(9, 8), (13, 12)], 8.73)],
    ids=["dries", "rewets"],
)
def test_a_backward_run_holds_where_a_layer_dries_or_rewets(heads, sample, tmp_path):
    """The sample is plain MODFLOW's at 100 g/d, which drops or makes some mass at the change."""
    s, simulator = simulator_of(changing_layers(tmp_path, *heads))
    backward = simulator.step_response(s.sampling.points[0], 550, np.array([144]), np.array([550]))
    forward = simulator.samples(s.k, s.space.releases(np.array([1.0])), s.sampling)
    assert backward[0] == pytest.approx(forward, rel=0.02)
    assert sample / forward[0] == pytest.approx(100, rel=0.1)


def sampled_study(folder, files, *changes):
    (folder / "samples.csv").write_text("well,x,y,time,concentration\nA,85,25,500,8")
    return typed_study(folder, files, SAMPLED, *changes)


def test_a_table_that_a_forward_run_contradicts_is_given_up(tmp_path):
    s, simulator = simulator_of(sampled_study(tmp_path, EVAPORATING))
    reach, rng = table_reach(s.space), np.random.default_rng(0)
    response = backward_response(simulator, reach, s.sampling, 0)
    sound, empty = (
        joined_table(s.aquifer, reach, s.sampling, [r]) for r in (response, 0 * response)
    )
    assert disagreement(simulator, sound, s.space, s.sampling, rng) is None
    assert "by 100%" in disagreement(simulator, empty, s.space, s.sampling, rng)


def test_a_backward_run_that_fails_gives_way_to_forward_ones(tmp_path, monkeypatch):
    """This mf6 fails on a flow that has no storage term, as only the backward one has."""
    script = f"""#!/bin/sh
        if [ -f run.fmi ] && ! grep -q STO-SY flow.cbc; then echo ERROR: no; exit 1; fi
        exec {find_mf6()} "$@"\n"""
    (program := tmp_path / "mf6").write_text(script)
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    changes = {"emulator": {"training": 20, "testing": 10, "refining": 0}}
    changes |= {"sampler": {"steps": 4000, "kept": 3000}}
    changes |= {"engine": {"time_step": 100}}
    files = strip((12, 11), rows=1)
    (tmp_path / "samples.csv").write_text("well,x,y,time,concentration\nA,85,5,3000,19")
    path = typed_study(tmp_path, files, SAMPLED, changes, {"sources.0.y": 5})
    assert try_own_model(load_study(path))[0].plan.emulator == "auto"
    assert "Forward runs are taken instead" in plumewise(tmp_path, "run", "study.yaml")
    # The well sees the rate over the discharge, which is 100 / 19 cubic metres a day.
    summary = pd.read_csv(tmp_path / "results/typed/summary.csv")
    assert summary.q50[0] == pytest.approx(100, rel=0.05)


@pytest.mark.parametrize("late", [False, True], ids=["at once", "in a late period"])
def test_check_finds_transport_that_cannot_run(late, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("plumewise.cli.trial.TRIAL_SECONDS", 0)
    files = FLOW | own_transport(FLOW) | {"m.tdis": timing("300 30 1", "300 30 1")}
    files |= {"t.cnc": listed(["1 1 1 0"], ["1 9 1 0"])} if late else {"t.ssm": block("FILEINPUT")}
    with pytest.raises(
        EngineError, match="(?i)cannot be run.*" + ("cellid" if late else "SOURCES")
    ):
        try_own_model(load_study(typed_study(tmp_path, files)))


def test_a_cluster_is_asked_for_time_by_the_step(tmp_path):
    large = strip((12, 11), rows=100, columns=100)
    few, many = (
        request("runs", load_study(typed_study(tmp_path, large, {"engine": {"time_step": dt}})), 1)
        for dt in (5, 0.02)
    )
    assert few[1] < 30
    assert many[1] * 60 > 25_000 * 10_000 * 5e-6


@pytest.mark.parametrize("name", ["field", "error", "aquifer", "trend", "dispersivity"])
def test_a_source_may_be_named_as_other_parameters_are(name, tmp_path):
    suspect = {"sources.0.name": name, "sources.0.probability": 0.5, "sources.0.end": 400}
    changes = {"aquifer.conductivity": {"variance": 0.2, "length": 50}, "observations.error": None}
    for steps, history in ((1, {}), (4, {"sources.0.history": {"steps": 4}})):
        space = load_study(sampled_study(tmp_path, FLOW, suspect, changes, history)).space
        assert space.releases(space.from_priors(np.random.default_rng(0), 1)).shape[1] == steps
        assert sum(space.parameters[each].source != name for each in space.priors) == 16
