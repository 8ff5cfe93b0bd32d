"""The real workflow, as users start it."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
import xarray as xr
import yaml

from tests.analytic import wilson_miller
from tests.studies import BIN, FIELD, ROOT, SYNTHETIC, plumewise, write

SMALL_SOURCES = {
    "synthetic.noise_levels": [0, 0.08],
    "sampler": {"steps": 15_000, "kept": 10_000},
    "engine": {"time_step": 25},
    "synthetic.noise_draws": 2,
    "emulator.training": 100,
    "emulator.testing": 30,
}
SMALL = {
    "prior-influence": {"forecast.realizations": 12, "engine": {"time_step": 10}},
    "source-homogeneous": SMALL_SOURCES,
    "source-zoned": SMALL_SOURCES,
}
# The examples and the transient study below run these.
NOT_BUNDLED = {
    "prepare_model",
    "backward_run",
    "join_responses",
    "choose_route",
    "improve_response",
    "resolve_receptors",
    "export_maps",
    "verify_emulator",
    "joint_chains",
    "joint_posterior",
    "drilling",
    "hindcast",
    "try_leaks",
}
SMALL_FIELD = {
    "aquifer.grid": {"nx": 12, "ny": 7, "dx": 17, "dy": 18, "refine": 1},
    "aquifer.conductivity": {"mean": 2.7, "variance": 0.2, "length": 60},
}
bundled_group = pytest.mark.xdist_group("bundled")


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    """The bundled studies in a small form, through plain `snakemake`."""
    folder = tmp_path_factory.mktemp("bundled")
    shutil.copytree(ROOT / "config", folder / "config")
    for name, changes in SMALL.items():
        content = yaml.safe_load((folder / f"config/{name}.yaml").read_text())
        write(folder, changes, base=content, name=f"config/{name}.yaml")
    command = [BIN / "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "2"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("report.html") == 3
    return folder / "results"


@bundled_group
def test_every_rule_runs(bundled):
    rules = {script.stem for script in (ROOT / "scripts").glob("*.py")}
    assert {
        re.split(r"[-.]", log.name)[0] for log in bundled.glob("*/logs/*.log")
    } == rules - NOT_BUNDLED


@bundled_group
@pytest.mark.parametrize("name", ["source-homogeneous", "source-zoned"])
def test_source_studies_find_their_truth(bundled, name):
    import arviz  # Its import writes a file, which two workers would race for.

    summary = pd.read_csv(bundled / name / "summary.csv")
    assert len(summary) == 8
    assert summary.converged.all()
    assert ((summary["mean"] - summary.truth).abs() < 3.5 * summary.sd).all()
    posterior = arviz.from_netcdf(bundled / name / "tau-0.08/posterior.nc")
    ours = summary.set_index(["scenario", "parameter"]).r_hat["tau-0.08", "tank.x"]
    assert float(arviz.rhat(posterior)["tank.x"]) == pytest.approx(ours)


@bundled_group
def test_the_forecast_study_stores_its_results(bundled):
    folder = bundled / "prior-influence"
    assert xr.load_dataset(folder / "gaussian/fields.nc").ln_k.shape == (12, 31, 46)
    forecast = xr.load_dataset(folder / "uniform/forecast.nc")
    assert forecast.concentration_q025.min() >= 0
    mass = forecast.concentration_mean.sum(["x", "y"]) * 100 * 3
    assert mass.values == pytest.approx(1000 * forecast.time.values, rel=0.01)
    assert {"I1", "I2", "I3", "band_area"} <= set(pd.read_csv(folder / "metrics.csv").metric)


@bundled_group
@pytest.mark.parametrize("name", SMALL)
def test_reports_are_self_contained_and_compare_with_modflow(bundled, name):
    page = (bundled / name / "report.html").read_text()
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert page.count("<img") == len(list((bundled / name / "figures").glob("*.png")))
    assert float(re.search(r"The plumes differ by ([\d.]+)%", page)[1]) < 8


@bundled_group
def test_the_papers_tables_are_written(bundled):
    tables = {name: {path.stem for path in (bundled / name).glob("*.csv")} for name in SMALL}
    assert tables["prior-influence"] == {"summary", "metrics", "plume", "relative_entropy"}
    source = {"summary", "mass", "relative_entropy", "sensitivity", "surrogates", "surrogate_shift"}
    assert tables["source-zoned"] == tables["source-homogeneous"] == source
    entropy = pd.read_csv(bundled / "source-zoned/relative_entropy.csv")
    joint = entropy.query("parameter == 'joint' and direction == 'forward'")
    by_floor = joint.groupby("error_floor").value.mean()
    # Against a Gaussian control, the divergence goes as the inverse square of its width.
    assert by_floor[0.005] / by_floor[0.01] == pytest.approx(4, rel=0.15)
    assert joint.noise_draw.nunique() == 2


def test_transient_flow_takes_modflow_and_a_surrogate_by_itself(tmp_path):
    transient = {
        "aquifer.grid": {"nx": 20, "ny": 12, "dx": 10, "dy": 10},
        "aquifer.periods": [0, 100],
        "aquifer.storage": {"specific_storage": 1e-4},
        "aquifer.fixed_heads.0.head": {"by_period": [1, 1.5]},
        "engine": {"time_step": 20},
        "emulator": {"training": 24, "testing": 10},
        "forecast": None,
    }
    write(tmp_path, SYNTHETIC, transient)
    assert "mf6" in plumewise(tmp_path, "check", "study.yaml")
    assert "Do not rely" not in plumewise(tmp_path, "run", "study.yaml")
    summary = pd.read_csv(tmp_path / "results/plain/summary.csv")
    assert ((summary["mean"] - summary.truth).abs() < 3 * summary.sd).all()
    assert xr.load_dataset(tmp_path / "results/plain/tau-0.1/surrogate-check.nc").local_error < 0.3


def test_a_new_study_runs_to_its_answer(tmp_path):
    plumewise(tmp_path, "new", "site")
    assert "exists already" in plumewise(tmp_path, "new", "site", code=2)
    samples = tmp_path / "site/samples.csv"
    samples.write_text(samples.read_text().replace("MW-1", "<b>$\\x$</b>"))
    table = pd.read_csv(samples, dtype=str).assign(analyte="TCE")
    table.loc[0, "concentration"] = ">20"
    table.to_csv(samples, index=False)
    assert "24 from 6 wells" in plumewise(tmp_path, "check", "site/study.yaml")
    written = tmp_path / "results/site/samples.csv"
    checked = written.read_text()
    written.unlink()
    said = plumewise(tmp_path, "run", "site/study.yaml", "--cores", "2")
    assert written.read_text() == checked
    assert "site: TCE" in said
    assert "The source tank lies at x =" in said
    assert "results/site/report.html" in said
    assert "<b>" not in (tmp_path / "results/site/report.html").read_text()
    summary = pd.read_csv(tmp_path / "results/site/summary.csv")
    # The example's samples come from the analytical plume of this source.
    summary = summary[:4]
    assert ((summary["mean"] - [72, 88, 130, 1500]).abs() < 3 * summary.sd).all()
    assert (summary.sd < [10, 4, 45, 300]).all()
    assert xr.load_dataset(tmp_path / "results/site/base/forecast.nc").concentration_sd.max() > 0


def test_the_field_and_the_source_are_inferred_together(tmp_path):
    plumewise(tmp_path, "new", "joint", "--example", "joint")
    content = yaml.safe_load((tmp_path / "joint/study.yaml").read_text())
    write(
        tmp_path / "joint",
        {"drilling": {"receptor": "supply well"}, "forecast.threshold": 9},
        {"observations.error": {"relative": 0.1, "absolute": 0.2}},  # This halves the time.
        base=content,
    )
    said = " ".join(plumewise(tmp_path, "run", "joint/study.yaml").split())
    assert "At supply well" in said
    assert "One more sample would tell most" in said
    folder = tmp_path / "results/joint"
    summary = pd.read_csv(folder / "summary.csv")
    # The example's data come from these values, on cells four times finer.
    summary = summary[:7]
    assert (summary.sd[3:] < [15, 10, 70, 700]).all()
    assert ((summary["mean"] - [2.7, 0.4, 60, 72, 88, 130, 1500]).abs() < 3 * summary.sd).all()
    inferred = xr.load_datatree(folder / "base/posterior.nc")
    field = xr.load_dataset(folder / "base/fields.nc").ln_k[7].values.ravel()
    draw = abs(inferred["fields"].ln_k.values - field).sum(axis=1).argmin()
    drawn = xr.load_dataset(folder / "base/batches/runs-0-199.nc").drawn[7, 0]
    assert drawn == inferred["posterior"]["tank.x"].values.ravel()[draw]


def test_joint_inference_needs_no_forecast(tmp_path):
    write(tmp_path, SYNTHETIC, SMALL_FIELD, {"forecast": None, "sampler": None})
    assert "The source tank lies at x =" in plumewise(tmp_path, "run", "study.yaml")


def test_suspects_and_their_shares_at_a_receptor(tmp_path):
    plumewise(tmp_path, "new", "site", "--example", "suspects")
    content = yaml.safe_load((tmp_path / "site/study.yaml").read_text())
    write(tmp_path / "site", {"aquifer.grid.refine": 1, "forecast.realizations": 30}, base=content)
    assert "The number of sources is 2" in plumewise(tmp_path, "run", "site/study.yaml")
    table = pd.read_csv(tmp_path / "results/site/receptors.csv")
    site = {"velocity": 0.25, "dispersivity": (10, 2), "water": 3}
    garage, laundry = (
        sum(
            wilson_miller(320 - x, 88 - y, t - start, rate=rate, **site)
            for t in range(10, 1500, 20)
        )
        for x, y, start, rate in ((60, 72, 100, 1200), (95, 112, 350, 500))
    )
    shares = table[table.quantity == "share"]["mean"].tolist()
    assert shares == pytest.approx(
        [garage / (garage + laundry), laundry / (garage + laundry), 0], abs=0.05
    )


def test_an_ensemble_on_modflow_matches_the_builtin_one(tmp_path):
    changes = {"aquifer.conductivity": FIELD, "forecast.realizations": 3, "forecast.batch_size": 2}
    for engine in ("builtin", "mf6"):
        write(tmp_path, changes, {"name": engine, "engine": engine}, name=f"{engine}.yaml")
    plumewise(tmp_path, "run", "builtin.yaml", "mf6.yaml", "--until", "reduce_forecast")
    ours, theirs = (
        xr.load_dataset(tmp_path / f"results/{engine}/base/forecast.nc").concentration_mean
        for engine in ("builtin", "mf6")
    )
    assert 0 < ((ours - theirs) ** 2).sum() < 0.08**2 * (theirs**2).sum()


def test_an_unconverged_result_is_not_an_answer(tmp_path):
    write(
        tmp_path,
        SYNTHETIC,
        {"sampler": {"steps": 100, "max_steps": 100}, "forecast.realizations": 2},
    )
    said = plumewise(tmp_path, "run", "study.yaml", code=3)
    page = (tmp_path / "results/plain/report.html").read_text()
    for text in (said, page):
        assert "No answer" in text
        assert "lies at" not in text
    assert (
        xr.load_dataset(tmp_path / "results/plain/tau-0.1/forecast.nc")
        .concentration_mean.isnull()
        .all()
    )


def test_bad_input_stops_before_any_job(tmp_path):
    write(tmp_path, {"aquifer.porosty": 0.3})
    said = plumewise(tmp_path, "run", "study.yaml", code=2)
    assert "did you mean 'porosity'" in said
    assert len(said.splitlines()) == 1
    assert not (tmp_path / "results").exists()


def test_k_measurements_alone_stop_at_fields(tmp_path):
    plumewise(tmp_path, "new", "site", "--example", "forecast")
    field = {"measurements": "site/k.csv", "covariance": "matern", "realizations": 20}
    write(
        tmp_path,
        base={"name": "k", "aquifer": {"grid": {"dx": 20, "dy": 20}, "conductivity": field}},
    )
    assert "20 conditional fields" in " ".join(plumewise(tmp_path, "run", "study.yaml").split())
    assert len(xr.load_dataset(tmp_path / "results/k/base/fields.nc").ln_k) == 20
    assert "lie in their 90% ranges" in (tmp_path / "results/k/report.html").read_text()
