"""A change reruns exactly the stages that it affects."""

import os
import shutil

import pytest
import xarray as xr

from tests.studies import FIELD, ROOT, SYNTHETIC, assert_same_numbers, jobs_run, plumewise, write

FORECAST = {"aquifer.conductivity": FIELD, "forecast.realizations": 60, "forecast.threshold": 5}
SUMMARIES = {"table-summary", "report"}
REDUCTIONS = {"reduce_forecast-base", "table-metrics", "table-plume", "report"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    write(folder, FORECAST)
    plumewise(folder, "run", "study.yaml", "--cores", "2")
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


with_forecast = pytest.mark.xdist_group("reruns")


@with_forecast
def test_a_comment_or_a_touch_runs_nothing_and_a_threshold_runs_no_model(folder):
    study = folder / "study.yaml"
    study.write_text(f"# A comment\n{study.read_text()}")
    assert jobs_run(folder) == set()
    write(folder, FORECAST, {"forecast.threshold": 2})
    assert jobs_run(folder) == REDUCTIONS


@with_forecast
def test_more_realizations_add_a_batch_and_no_batching_changes_a_number(folder, tmp_path):
    write(folder, FORECAST, {"forecast.realizations": 70})
    added = {"simulate_fields-base-60-69", "run_ensemble-base-60-69", "collect_fields-base"}
    assert jobs_run(folder) == added | REDUCTIONS
    write(tmp_path, FORECAST, {"forecast.realizations": 70, "forecast.batch_size": 35})
    plumewise(tmp_path, "run", "study.yaml", "--cores", "1")
    assert_same_numbers(folder / "results/plain", tmp_path / "results/plain")
    made = xr.load_dataset(folder / "results/plain/base/forecast.nc").attrs
    assert (made["study"], made["seed"]) == ("plain", "1")
    assert "plumewise 0." in made["versions"]


@with_forecast
def test_code_reruns_what_imports_it_and_a_reinstall_reruns_nothing(folder, tmp_path):
    checkout = tmp_path / "checkout"
    for part in ("src", "workflow", "scripts", "envs", "profiles", "config"):
        shutil.copytree(ROOT / part, checkout / part, copy_function=shutil.copy)
    shutil.copy(ROOT / "Snakefile", checkout)
    env = os.environ | {"PYTHONPATH": str(checkout / "src")}
    module = checkout / "src/plumewise/forecast/maps.py"
    module.write_text(f"# A comment\n{module.read_text().replace('Reducing all', 'Joining')}")
    assert jobs_run(folder, env=env) == set()
    module.write_text(module.read_text().replace("4_000_000", "2_000_000"))
    assert jobs_run(folder, env=env) == REDUCTIONS - {"table-plume"}


@with_forecast
def test_two_studies_with_one_name_do_not_overwrite_each_other(folder):
    write(folder, name="other.yaml")
    assert "both named 'plain'" in plumewise(folder, "run", "other.yaml", code=2)
    assert "both named 'plain'" in plumewise(folder, "run", "study.yaml", "other.yaml", code=2)
    (folder / "study.yaml").rename(folder / "renamed.yaml")
    assert jobs_run(folder, "renamed.yaml") == set()


@with_forecast
def test_results_without_snakemakes_records_are_not_taken_for_current(folder):
    shutil.rmtree(folder / ".snakemake")
    write(folder, FORECAST, {"aquifer.porosity": 0.2})
    assert "run_ensemble-base-0-59" in jobs_run(folder)
    assert jobs_run(folder) == set()


@with_forecast
def test_snakemakes_own_report(folder):
    plumewise(folder, "run", "study.yaml", "--report", "workflow.html")
    assert "exceedance.png" in (folder / "workflow.html").read_text()


@with_forecast
def test_jobs_use_the_one_thread_that_they_declare(finished):
    logs = list(finished.glob("results/plain/logs/*.log"))
    assert len(logs) > 5
    assert all("Library threads: {1}" in log.read_text() for log in logs)


def test_a_scenario_comes_and_goes_by_itself(tmp_path):
    base = SYNTHETIC | {"forecast": None, "synthetic.noise_draws": 1}
    write(tmp_path, base, {"prior_sets": {"flat": {}}})
    jobs_run(tmp_path)
    sets = {"flat": {}, "near": {"tank.x": {"uniform": [40, 60]}}}
    write(tmp_path, base, {"prior_sets": sets, "synthetic.noise_levels": [0.1]})
    joined = SUMMARIES | {"table-relative_entropy"}
    own = {"sample_sources-near_tau-0.1", "relative_entropy-near_tau-0.1-flat_tau-0.1"}
    assert jobs_run(tmp_path) == own | joined | {"table-mass"}
    write(tmp_path, base, {"prior_sets": {"flat": {}}, "synthetic.noise_levels": [0.1, 0.2]})
    own = {"sample_sources-flat_tau-0.2", "relative_entropy-flat_tau-0.2-flat_tau-0.1"}
    assert jobs_run(tmp_path) == own | joined | {"table-mass"}
    write(tmp_path, base, {"prior_sets": {"flat": {}}})
    assert jobs_run(tmp_path) == SUMMARIES | {"table-mass"}
    for path in filter(lambda path: path.is_file(), (tmp_path / "results/plain").iterdir()):
        assert "near_tau" not in path.read_text()
        assert "tau-0.2" not in path.read_text()


def test_a_new_sample_leaves_the_aquifers_own_run_alone(tmp_path):
    observed = {"table": "samples.csv", "error": {"relative": 0.2}}
    write(tmp_path, SYNTHETIC, {"synthetic": None, "forecast": None, "observations": observed})
    rows = "well,x,y,time,concentration\nA,90,60,300,30\nB,120,70,300,12\n"
    (tmp_path / "samples.csv").write_text(rows)
    jobs_run(tmp_path)
    (tmp_path / "samples.csv").write_text(rows + "A,90,60,150,17\n")
    sampling = {"resolve_grid", "response_table-shared", "sample_sources-base"}
    assert jobs_run(tmp_path) == sampling | SUMMARIES | {"table-mass", "table-trends"}
