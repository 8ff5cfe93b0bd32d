"""The user's own MODFLOW 6 model."""

import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from plumewise.errors import EngineError, StudyError
from plumewise.jobs.division import watch
from plumewise.jobs.studies import load_studies
from plumewise.responses.backward import backward_response, joined_table
from plumewise.responses.reach import table_reach
from plumewise.responses.response import predict_all
from plumewise.responses.table import table_response
from plumewise.study.load import load_study
from tests.own_models import COLUMNS, TRANSPORT, build, centre, planted_plume, sampled
from tests.studies import jobs_run, plumewise, write
from tests.test_reading import refusal
from tests.typed_models import simulator_of

SOURCE, RELEASE = (0, 6 * COLUMNS + 4), (130.0, 500.0, 2000.0)
WELLS = [(0, 6 * COLUMNS + 9), (1, 4 * COLUMNS + 11), (0, 8 * COLUMNS + 13)]
TIMES = [400.0, 650.0, 900.0]
LANGMUIR = {"sorption": "langmuir", "bulk_density": 1.0, "distcoef": 0.02, "sp2": 10}


def planted(folder, *changes, own=None, **kind):
    """A study of a model with a planted source, and the true values. `own` is its transport."""
    whole = build(
        folder / "whole",
        transport=True,
        **(own or {}),
        **{k: v for k, v in kind.items() if k in ("disv", "transient")},
    )
    plume = planted_plume(whole, folder / "planted", SOURCE, RELEASE)
    samples, (x, y) = sampled(*plume, WELLS, TIMES), centre(plume[0], SOURCE[1])
    samples.to_csv(folder / "samples.csv", index=False)
    build(folder / "model", transport=own is not None, **(own or {}), **kind)
    source = {
        "name": "tank",
        "layer": 1,
        "x": {"uniform": [x - 25, x + 15]},
        "y": {"uniform": [y - 15, y + 20]},
    }
    source |= {"start": {"uniform": [20, 300]}, "end": 500, "mass_rate": {"uniform": [500, 6000]}}
    base = {
        "name": "own",
        "aquifer": {"modflow6": "model"} | ({} if own is not None else TRANSPORT),
        "engine": {"time_step": 10},
        "sources": [source],
        "observations": {"table": "samples.csv", "error": {"relative": 0.05, "absolute": 0.2}},
        "sampler": {"steps": 15_000, "kept": 10_000},
    }
    return write(folder, *changes, base=base), np.array([x, y, RELEASE[0], RELEASE[2]])


def tiny_study(folder, *changes, **kind):
    build(folder / "model", **kind)
    source = {"name": "tank", "x": 925, "y": 370, "mass_rate": 1000}
    aquifer = {"modflow6": "model"} | ({} if kind.get("transport") else TRANSPORT)
    base = {"name": "own", "aquifer": aquifer, "sources": [source], "forecast": {"times": [300]}}
    return write(folder, *changes, base=base)


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"disv": True},
        {"transient": True},
        {"metre": 1 / 0.3048, "day": 24},
        {"own": LANGMUIR},
        {"own": {"strt": 30.0}},
    ],
    ids=["dis", "disv", "transient", "feet and hours", "nonlinear", "own solute"],
)
def test_forward_runs_are_modflows_own(kind, tmp_path):
    path, truth = planted(tmp_path, {"units": {"length": "m"}}, **kind)
    s, simulator = simulator_of(path)
    found = simulator.samples(s.k, s.space.releases(truth), s.sampling)
    np.testing.assert_allclose(found, s.results.concentration, rtol=0.01, atol=0.02)
    assert s.plan.emulator == ("auto" if kind.get("own") is LANGMUIR else "table")


@pytest.mark.parametrize("kind", [{"disv": True}, {"transient": True}], ids=["disv", "transient"])
def test_backward_runs_come_close_to_forward_ones(kind, tmp_path):
    path, truth = planted(tmp_path, **kind)
    (s, simulator), runs = simulator_of(path), 9 if "transient" in kind else 3
    assert s.plan.backward_runs == runs
    reach = table_reach(s.space)
    responses = [backward_response(simulator, reach, s.sampling, run) for run in range(runs)]
    found = predict_all(
        table_response(joined_table(s.aquifer, reach, s.sampling, responses), s.space),
        s.space.at(truth[None]),
    )
    np.testing.assert_allclose(
        found[0], s.results.concentration, atol=0.08 * s.results.concentration.max()
    )


def test_one_table_follows_porosity_retardation_and_decay(tmp_path):
    true = {"aquifer.porosity": 0.16, "aquifer.retardation": 1.1, "aquifer.decay": 0.004}
    priors = {name: {"uniform": [value, 3 * value]} for name, value in true.items()}
    path, source = planted(tmp_path, priors)
    s, simulator = simulator_of(path)
    assert s.plan.emulator == "table"
    reach, draw = table_reach(s.space), np.r_[source, *true.values()]
    responses = [backward_response(simulator, reach, s.sampling, run) for run in range(3)]
    table = table_response(joined_table(s.aquifer, reach, s.sampling, responses), s.space)
    forward = simulator.at(s.k, true)[0].samples(s.k, s.space.releases(draw), s.sampling)
    found = predict_all(table, s.space.at(draw[None]))[0]
    np.testing.assert_allclose(found, forward, atol=0.08 * forward.max())


def test_a_planted_source_is_found_and_the_model_is_left_alone(tmp_path):
    receptors = {"supply": {"point": [1030, 405], "screen": [12, -4]}}
    forecast = {"times": [900], "threshold": 5, "realizations": 3, "receptors": receptors}
    _, truth = planted(tmp_path, {"forecast": forecast, "aquifer.runs": 25}, disv=True)
    before = {path: path.stat().st_mtime_ns for path in (tmp_path / "model").rglob("*")}
    assert "25: 3 backward" in plumewise(tmp_path, "check", "study.yaml")
    assert "Do not rely" not in plumewise(tmp_path, "run", "study.yaml")
    summary = pd.read_csv(tmp_path / "results/own/summary.csv")
    assert (np.abs(summary["mean"] - truth) < summary.sd).all()
    assert summary.sd[1] < 2
    assert xr.load_dataset(tmp_path / "results/own/base/forecast.nc").concentration_mean.shape == (
        1,
        2,
        240,
    )
    assert (tmp_path / "results/own/figures/plume-1-section.png").exists()
    assert before == {path: path.stat().st_mtime_ns for path in (tmp_path / "model").rglob("*")}


def test_a_change_to_an_external_array_runs_the_model_again(tmp_path):
    tiny_study(tmp_path)
    arguments = "study.yaml", "--until", "prepare_model"
    assert jobs_run(tmp_path, *arguments) == {"prepare_model"}
    (tmp_path / "model/site.lst").write_text("the user ran it too")
    assert jobs_run(tmp_path, *arguments) == set()
    wells = next(tmp_path.glob("model/arrays/*wel*"))
    wells.write_text(wells.read_text().replace("-25", "-30").replace("-2.5", "-3.0"))
    assert jobs_run(tmp_path, *arguments) == {"prepare_model"}


def test_an_empty_list_of_wells_is_no_pumping(tmp_path):
    path = tiny_study(tmp_path)
    pumped = simulator_of(path)[1].state["head"]
    next(tmp_path.glob("model/arrays/*wel*")).write_text("\n")
    s, simulator = simulator_of(path)
    assert "WEL" not in s.aquifer.own.boundaries
    assert (simulator.state["head"] - pumped).min() >= -1e-6
    assert (simulator.state["head"] - pumped).max() > 0.01


def test_a_screen_draws_from_each_layer_by_its_flow(tmp_path):
    s, simulator = simulator_of(tiny_study(tmp_path))
    cell, head = 5 * COLUMNS + 7, simulator.state["head"]
    place = s.aquifer.own.cells.plan.centres()[cell]
    shares = (
        simulator.weights.sampled(np.array([[*place, 0, 15, 1]])).toarray().reshape(2, -1)[:, cell]
    )
    flows = np.array([head[cell] - 4, 2 * 3])  # The lower layer has twice the K.
    assert shares == pytest.approx(flows / flows.sum())


def test_another_k_is_that_of_a_model_written_with_it(tmp_path):
    s, simulator = simulator_of(tiny_study(tmp_path))
    doubled = simulator.maps(2 * s.k, s.reference_releases(), s.key_times)
    (other := tmp_path / "other").mkdir()
    path = tiny_study(other)
    npf = other / "model/site.npf"
    head, rest = npf.read_text().split("\n  k ")
    npf.write_text(head + "\n  k " + rest.replace("FACTOR  1.0", "FACTOR  2.0"))
    written, own = simulator_of(path)
    exact = own.maps(written.k, s.reference_releases(), s.key_times)
    np.testing.assert_allclose(doubled.head, exact.head, atol=1e-4)
    assert np.nanmax(np.abs(doubled.head - simulator.state["head"])) > 0.01


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        ({"transient": True}, {"forecast.times": [2000]}, "transient and ends at 1000 d"),
        ({"transport": True}, {"aquifer.porosity": 0.2}, "own transport is used"),
        ({"metre": 1 / 0.3048}, {}, "the model is in ft"),
        ({}, {"sources.0.layer": 3}, "there is no layer 3"),
        ({}, {"sources.0.screen": [40, 30]}, "give elevations, not depths"),
        ({}, {"aquifer.recharge": 0.1}, "sets recharge"),
        ({}, {"aquifer.runs": 5, "sources.0.start": {"uniform": [0, 9]}}, "needs 20 runs"),
    ],
)
def test_a_study_that_does_not_suit_its_model_is_refused(kind, changes, message, tmp_path):
    assert message in refusal(tiny_study(tmp_path, changes, **kind))


def test_a_package_that_cannot_be_handled_is_named(tmp_path):
    path, names = tiny_study(tmp_path), tmp_path / "model/site.nam"
    names.write_text(names.read_text().replace("END packages", "  CSUB6 site.ic\nEND packages"))
    assert "the package CSUB6" in refusal(path)


def test_modflow_gives_its_own_reasons(tmp_path):
    path, solver = tiny_study(tmp_path), tmp_path / "model/flow.ims"
    solver.write_text(solver.read_text().replace("OUTER_MAXIMUM  100", "OUTER_MAXIMUM  1"))
    with pytest.raises(EngineError, match=r"(?i)flow cannot be solved.*convergence"):
        simulator_of(path)
    shutil.rmtree(tmp_path / "model/arrays")
    with pytest.raises(StudyError, match=r"(?i)cannot read .*arrays.*mf6 failed.*(open|exist)"):
        load_studies([str(path)])


def test_a_random_field_widens_the_answer_and_keeps_to_its_measurement(tmp_path):
    field = {"measurements": "k.csv", "variance": 0.2, "length": 50, "anisotropy": {"vertical": 10}}
    changes = {"aquifer.conductivity": field, "aquifer.runs": 48}
    path, truth = planted(
        tmp_path, changes, {"forecast": {"times": [900], "threshold": 5, "realizations": 4}}
    )
    (tmp_path / "k.csv").write_text("x,y,layer,k\n1000,400,2,30\n")
    plumewise(tmp_path, "run", "study.yaml")
    summary = pd.read_csv(tmp_path / "results/own/summary.csv")[:4]
    assert (np.abs(summary["mean"] - truth) < 2.5 * summary.sd).all()
    assert summary.sd[1] > 2
    aquifer, ln_k = (
        load_study(path).aquifer,
        xr.load_dataset(tmp_path / "results/own/base/fields.nc").ln_k,
    )
    measured = aquifer.cells.column_at(1000, 400)
    np.testing.assert_allclose(np.exp(ln_k[:, 1].values.reshape(4, -1)[:, measured]), 30, rtol=0.01)
    assert ln_k.std("realization").mean() > 0.2


def test_a_source_sinks_below_a_falling_water_table(tmp_path):
    path = tiny_study(tmp_path, {"forecast.times": [700]}, transient=True)
    s, simulator = simulator_of(path)
    simulator.state["lowest_head"][: s.aquifer.own.cells.plan.size] = 4
    assert (simulator.footprints(np.array([[925.0, 370]]), 0).indices >= 240).all()
    dry = {"forecast.receptors": {"attic": {"point": [950, 380], "screen": [15.9, 15]}}}
    s, simulator = simulator_of(tiny_study(tmp_path / "dry", dry))
    with pytest.raises(EngineError, match="receptor attic is dry"):
        simulator.check_receptors_are_wet(watch(s))


def test_a_model_saved_on_windows_reads_the_same(tmp_path):
    path = tiny_study(tmp_path)
    k = load_study(path).k
    for file in (tmp_path / "model").glob("*.*"):
        text = (
            file.read_text().replace("arrays/", "ARRAYS\\").replace("\nEND", "\n// a remark\nEND")
        )
        file.write_text(text, newline="\r\n")
    s, simulator = simulator_of(path)
    np.testing.assert_array_equal(s.k, k)
    assert simulator.state["head"].max() == pytest.approx(11.4, abs=0.01)
