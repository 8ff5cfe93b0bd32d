"""Installed into a clean environment, away from the checkout."""

import asyncio
import os
import shutil
import subprocess

import pytest

from plumewise.engines.mf6_install import install
from tests.studies import BIN, ROOT


def test_the_wheel_holds_the_workflow_and_the_examples(tmp_path):
    build = [BIN / "uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT]
    subprocess.run(build, check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "unpacked", "zip")
    env = os.environ | {"PYTHONPATH": str(tmp_path / "unpacked")}
    for arguments in (["new", "site"], ["run", "site/study.yaml", "--until", "resolve_grid"]):
        subprocess.run([BIN / "plumewise", *arguments], cwd=tmp_path, env=env, check=True)
    packed = {path.name for path in (tmp_path / "unpacked").rglob("*")}
    for pattern in ("scripts/*.py", "envs/*", "workflow/*/*", "profiles/*"):
        assert {path.name for path in ROOT.glob(pattern)} <= packed


@pytest.mark.installs
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_study_gives_a_report(source, tmp_path):
    version = (ROOT / ".python-version").read_text().strip()
    folder, python = tmp_path / "mon dépôt", tmp_path / "python/bin/python"
    folder.mkdir()
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

    def do(*command):
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    asyncio.run(install(f"python {version}.*", tmp_path / "python"))
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        do(BIN / "uv", "build", "--wheel", "--out-dir", "dist", ROOT)
        (package,) = folder.glob("dist/*.whl")
    pip = [BIN / "uv", "pip", "install", "--python", "env/bin/python", "--compile-bytecode"]
    do(BIN / "uv", "venv", "--python", python, "env")
    do(*pip, package)
    program = folder / "env/bin/plumewise"
    do(program, "new", "le site", "--example", "source" if source == "wheel" else "forecast")
    assert "Report: results/le-site/report.html" in do(program, "run", "le site/study.yaml")
    assert "<img" in (folder / "results/le-site/report.html").read_text()
    do(*pip, "--reinstall-package", "plumewise", package)
    assert "Nothing to be done" in do(program, "run", "le site/study.yaml")
