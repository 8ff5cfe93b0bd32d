"""Installed into a clean environment, away from the checkout."""

import asyncio
import os
import subprocess
import sys

import pytest

from plumewise.engines.mf6_install import install
from tests.studies import BIN, ROOT

EVERY_WAY = [
    pytest.param(source, version, marks=pytest.mark.installs)
    for source in ("wheel", "git")
    for version in ("3.11", "3.13")
]


@pytest.mark.parametrize(("source", "version"), [("wheel", None), *EVERY_WAY])
def test_a_new_study_gives_a_report(source, version, tmp_path):
    folder, python = tmp_path / "mon dépôt", sys.executable
    folder.mkdir()
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

    def do(*command):
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    if version:
        asyncio.run(install(f"python {version}.*", tmp_path / "python"))
        python = tmp_path / "python/bin/python"
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        do(BIN / "uv", "build", "--wheel", "--out-dir", "dist", ROOT)
        (package,) = folder.glob("dist/*.whl")
    # The quick form keeps to the pinned versions; the others take the newest, as users do.
    flags = ["--compile-bytecode"] if version else ["--constraint", ROOT / "constraints.txt"]
    pip = [BIN / "uv", "pip", "install", "--python", "env/bin/python", *flags]
    do(BIN / "uv", "venv", "--python", python, "env")
    do(*pip, package)
    program = folder / "env/bin/plumewise"
    do(program, "new", "le site", "--example", "source" if source == "wheel" else "forecast")
    assert "Report: results/le-site/report.html" in do(program, "run", "le site/study.yaml")
    assert "<img" in (folder / "results/le-site/report.html").read_text()
    do(*pip, "--reinstall-package", "plumewise", package)
    assert "Nothing to be done" in do(program, "run", "le site/study.yaml")
