"""Other executors give the numbers of a local run."""

import os
import re
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from plumewise.jobs.resources import NEEDS, request
from tests.studies import FIELD, SYNTHETIC, assert_same_numbers, plumewise, study, write

FORECAST = {"aquifer.conductivity": FIELD, "forecast.realizations": 6, "forecast.batch_size": 3}
SOURCES = SYNTHETIC | {"name": "sources", "cross_check": "mf6", "forecast.realizations": 4}
SOURCES |= {"synthetic.noise_levels": [0, 0.1], "synthetic.noise_draws": 1}

SLURM_CONF = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=3600
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def compare(tmp_path, studies, *flags, **options):
    names = [f"{number}.yaml" for number in range(len(studies))]
    for folder in (tmp_path / "local", tmp_path / "cluster"):
        folder.mkdir()
        for name, changes in zip(names, studies):
            write(folder, changes, name=name)
    plumewise(tmp_path / "local", "run", *names)
    plumewise(tmp_path / "cluster", "run", *names, *flags, timeout=900, **options)
    for results in (tmp_path / "local/results").iterdir():
        assert_same_numbers(results, tmp_path / "cluster/results" / results.name)


def test_requests_grow_with_the_problem_and_on_a_retry():
    small, large = (
        study(FORECAST),
        study(FORECAST, {"aquifer.grid.nx": 900, "aquifer.grid.ny": 600}),
    )
    assert all(a < b for a, b in zip(request("ensemble", small, 1), request("ensemble", large, 1)))
    for each in (small, study(SOURCES)):
        for kind in NEEDS:
            assert request(kind, each, 2) == tuple(2 * need for need in request(kind, each, 1))


def test_the_generic_profile_groups_jobs_and_asks_for_more_on_a_retry(tmp_path):
    submit, asked = tmp_path / "submit", tmp_path / "asked"
    # The first job is made to fail, as if the scheduler had killed it.
    submit.write_text(
        f'#!/bin/sh\n[ -e {asked} ] || sed -i "s/ -m snakemake / -m absent /" "$4"\n'
        f'echo "$1 $2 $3" >> {asked}\nsh "$4" >/dev/null 2>&1\necho $$\n'
    )
    submit.chmod(0o755)
    env = os.environ | {"PLUMEWISE_SUBMIT": str(submit)}
    flags = ["--profile", "generic", "--seconds-between-status-checks", "1"]
    compare(tmp_path, [FORECAST | {"forecast.batch_size": 6}], *flags, env=env)
    first, again, *rest = ([*map(int, line.split())] for line in asked.read_text().splitlines())
    assert again == [1, 2 * first[1], 2 * first[2]]
    assert 1 + len(rest) < len(list(tmp_path.glob("cluster/results/*/logs/*.log")))


@pytest.fixture
def slurm():
    """One node, listening on loopback only."""
    # The executor clears SLURM_CONF inside jobs, so the file must stand in its usual place.
    conf = Path("/etc/slurm/slurm.conf")
    assert not conf.exists(), "this machine has a Slurm of its own: use a throwaway one"
    with tempfile.TemporaryDirectory() as name:
        folder, host = Path(name), socket.gethostname().split(".")[0]
        folder.chmod(0o755)
        conf.write_text(SLURM_CONF.format(host=host, folder=folder))
        (folder / "key").write_bytes(os.urandom(64))
        (folder / "key").chmod(0o600)
        files = {"socket": "munge", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        munged = [
            "munged",
            "-F",
            "-f",
            *(f"--{key}={folder / value}" for key, value in files.items()),
        ]
        daemons = []
        try:
            for command in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
                daemons.append(subprocess.Popen(command))
                time.sleep(2)
            yield
        finally:
            subprocess.run(["scancel", "--partition=main"])
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()
            conf.unlink()


@pytest.mark.slurm
def test_slurm_gives_the_numbers_of_a_local_run(tmp_path, slurm):
    compare(tmp_path, [FORECAST, SOURCES], "--profile", "slurm")
    jobs = subprocess.check_output(["scontrol", "show", "jobs"], text=True)
    states = re.findall(r"JobState=(\w+)", jobs)
    assert set(states) == {"COMPLETED"}
    assert 2 < len(states) < len(list(tmp_path.glob("cluster/results/*/logs/*.log")))
