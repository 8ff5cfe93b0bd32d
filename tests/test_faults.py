"""Kills, full disks, failed runs and crowded caches."""

import os
import resource
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

from plumewise.cli.main import main
from plumewise.errors import PlumewiseError
from plumewise.jobs.context import Job
from plumewise.jobs.lifetime import announce_run
from tests.studies import BIN, FIELD, assert_same_numbers, plumewise, write
from tests.test_modflow_engines import fake_mf6

LONG_CHAINS = {
    "aquifer.conductivity": FIELD,
    "forecast.realizations": 4,
    "sampler": {"name": "emcee", "steps": 25_000, "kept": 3000},
}


def start(folder):
    command = [BIN / "plumewise", "run", "study.yaml", "--cores", "1"]
    return subprocess.Popen(command, cwd=folder, start_new_session=True, stderr=subprocess.DEVNULL)


def wait_for(folder, pattern, process):
    while not any(folder.glob(pattern)):
        assert process.poll() is None, f"the run ended before {pattern} appeared"
        time.sleep(0.01)


def kill(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def test_a_killed_run_finishes_with_the_same_numbers(tmp_path):
    calm, troubled = tmp_path / "calm", tmp_path / "troubled"
    for folder in (calm, troubled):
        folder.mkdir()
        write(folder, LONG_CHAINS)
    plumewise(calm, "run", "study.yaml", "--cores", "1")
    results = troubled / "results/plain"
    for pattern in ("base/posterior.checkpoint.npz", "base/batches/runs-*.nc", "figures/site.png"):
        wait_for(results, pattern, process := start(troubled))
        if pattern.endswith("npz"):
            os.killpg(process.pid, signal.SIGSTOP)
            assert "another run is writing" in plumewise(troubled, "run", "study.yaml", code=2)
        kill(process)
    plumewise(troubled, "run", "study.yaml")
    assert "Resuming at step" in (results / "logs/sample_conductivity-base.log").read_text()
    assert_same_numbers(calm / "results/plain", results)
    assert not [*results.rglob(".partial-*"), *results.rglob("*.npz")]


def test_jobs_end_with_a_killed_run(tmp_path):
    slow = {"aquifer.grid.refine": 6, "sources.0.x": {"uniform": [30, 70]}}
    write(tmp_path, slow, {"forecast.batch_size": 200})
    wait_for(tmp_path, "results/plain/logs/run_ensemble*", process := start(tmp_path))
    jobs = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    _, alive = psutil.wait_procs(jobs, timeout=3)
    assert [job for job in alive if job.status() != psutil.STATUS_ZOMBIE] == []


def test_a_job_writes_nothing_once_another_form_of_the_study_has_started(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = SimpleNamespace(seed=1, study_version="old")
    job = Job(
        SimpleNamespace(
            input=[],
            output=["table.csv"],
            params=SimpleNamespace(given=given, fingerprint=""),
            wildcards=SimpleNamespace(study="plain"),
        )
    )
    announce_run("plain", "old")
    job.save(pd.DataFrame({"rate": [10]}))
    announce_run("plain", "new")
    with pytest.raises(PlumewiseError, match="the study changed"):
        job.save(pd.DataFrame({"rate": [1000]}))
    assert pd.read_csv("table.csv").rate.item() == 10


def test_a_long_temporary_path_runs_and_what_the_study_no_longer_makes_is_removed(tmp_path):
    (long := tmp_path / ("folder" * 25)).mkdir()
    write(tmp_path)
    for name in ("base/maps/plume.geojson", "base/posterior.nc", "receptors.csv", "base/notes.txt"):
        (path := tmp_path / "results/plain" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("from before")
    plumewise(tmp_path, "run", "study.yaml", env=os.environ | {"TMPDIR": str(long)})
    left = {path.name for path in (tmp_path / "results/plain/base").iterdir()}
    assert left == {"batches", "forecast.nc", "notes.txt"}
    assert not (tmp_path / "results/plain/receptors.csv").exists()


def test_a_folder_that_cannot_be_written_gives_one_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert main(["run", str(write(tmp_path)), "--profile", "generic"]) == 2
    assert capsys.readouterr().err.strip().startswith("Error: cannot write to")


def test_a_write_that_fails_gives_one_message_and_no_half_file(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    write(tmp_path, {"sources.0.x": {"uniform": [30, 70]}})
    said = plumewise(tmp_path, "run", "study.yaml", code=1, preexec_fn=limit_file_size)
    assert "cannot write results/plain/base/batches/runs-0-199.nc" in said
    assert "Traceback" not in said
    assert not list(tmp_path.glob("results/plain/base/batches/*"))


def test_hung_realizations_are_counted_and_no_forecast_is_made(tmp_path, monkeypatch):
    fake_mf6(tmp_path, monkeypatch, "exec sleep 60")
    hung = {"engine": {"name": "mf6", "timeout": 0.3}, "forecast.realizations": 3}
    write(tmp_path, hung, {"sources.0.x": {"uniform": [30, 70]}})
    said = plumewise(tmp_path, "run", "study.yaml", code=1)
    assert "3 of 3 realizations" in said
    assert "realization 2: mf6 was stopped after 0.3 s" in said
    assert "Traceback" not in said
    assert not (tmp_path / "results/plain/base/forecast.nc").exists()
    assert len(list(tmp_path.glob("results/plain/logs/failed-runs/*/*.lst"))) == 4


def at_once(code, cache, arguments):
    env = os.environ | {"PLUMEWISE_CACHE": str(cache), "PATH": ""}
    options = {"env": env, "stdout": subprocess.PIPE, "text": True}
    started = [
        subprocess.Popen([sys.executable, "-c", code, each], **options) for each in arguments
    ]
    return [process.communicate()[0].strip() for process in started]


COMPILE = """import sys, numpy
from plumewise.engines.builtin.propagator import norm
print(norm(numpy.array([3, 4], sys.argv[1])), len(norm.stats.cache_hits))"""


def test_many_jobs_fill_one_cache_at_once(tmp_path):
    kinds = ["f8", "f4", "i8", "i4"]
    assert all(said.startswith("5.0") for said in at_once(COMPILE, tmp_path, kinds))
    assert at_once(COMPILE, tmp_path, kinds) == ["5.0 1"] * 4


def test_code_compiles_where_the_cache_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert at_once(COMPILE, tmp_path / "file/cache", ["f8"]) == ["5.0 0"]


def test_many_jobs_install_modflow_once(tmp_path):
    code = """import logging, sys
logging.basicConfig(stream=sys.stdout, level="INFO")
from plumewise.engines.mf6_install import find_mf6
print(find_mf6())"""
    said = at_once(code, tmp_path, "abc")
    assert sum("Installing MODFLOW 6" in text for text in said) == 1
    (program,) = {text.splitlines()[-1] for text in said}
    assert "mf6: 6." in subprocess.check_output([program, "--version"], text=True)
