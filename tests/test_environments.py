"""The conda environments of the rules."""

import asyncio
import os
import re
import subprocess
import sys
from importlib.metadata import packages_distributions

import pandas as pd
import pytest
import yaml

from plumewise.engines.mf6_install import install
from plumewise.jobs.fingerprints import imported_names, project_modules
from tests.studies import BIN, ROOT

RULES = re.findall(
    r"(?s)\n(?:rule|checkpoint) (\w+):.*?conda:\s+(\S+)",
    "\n" + "".join(path.read_text() + "\n" for path in sorted(ROOT.glob("workflow/rules/*.smk"))),
)
MODFLOW_ONLY = {"mf6.py", "mt3dms.py", "mf6_install.py"}


def listed(environment):
    content = yaml.safe_load((ROOT / f"envs/{environment}.yaml").read_text())
    assert content["channels"] == ["conda-forge"]
    entries = [
        e
        for each in content["dependencies"]
        for e in ([each] if isinstance(each, str) else each["pip"])
    ]
    return {re.split("[<>=]", entry)[0].removesuffix("-base") for entry in entries}


@pytest.mark.parametrize(("rule", "conda"), RULES)
def test_an_environment_lists_all_that_its_script_imports(rule, conda):
    modules = project_modules(ROOT / f"scripts/{rule}.py")
    uses = {conda.strip('"').split("/")[-1].removesuffix(".yaml"): modules}
    if conda == "engine_environment":
        uses = dict.fromkeys(["modflow", "core", "geostatistics"], modules)
    for environment, paths in uses.items():
        # Those modules are imported only when a MODFLOW engine is made.
        paths = [
            p
            for p in paths
            if environment == "modflow" or not (p.name in MODFLOW_ONLY or p.parent.name == "own")
        ]
        # The modules of fields are imported only for a study that has one, and its environment.
        if environment == "core":
            paths = [p for p in paths if p.parent.name != "fields" or conda != "engine_environment"]
        roots = {name.split(".")[0] for path in paths for name in imported_names(path)}
        roots -= {*sys.stdlib_module_names, "plumewise"}
        needed = {DISTRIBUTIONS[root][0].lower().replace("_", "-") for root in roots}
        assert needed - listed(environment) == set()


DISTRIBUTIONS = packages_distributions()


def test_every_script_has_its_rule():
    assert {rule for rule, _ in RULES} == {path.stem for path in ROOT.glob("scripts/*.py")}


@pytest.mark.conda
def test_the_bundled_studies_run_in_their_environments(tmp_path):
    asyncio.run(install("conda", prefix := tmp_path / "conda"))
    (prefix / ".condarc").write_text("channels: [conda-forge]\nchannel_priority: strict\n")
    (tmp_path / "config").symlink_to(ROOT / "config")
    env = os.environ | {"PLUMEWISE_CACHE": str(tmp_path / "cache")}
    env["PATH"] = os.pathsep.join([str(prefix / "condabin"), os.defpath])
    command = [
        BIN / "snakemake",
        "--snakefile",
        ROOT / "Snakefile",
        "--cores",
        "2",
        "--sdm",
        "conda",
    ]
    subprocess.run(command, cwd=tmp_path, env=env, check=True)
    assert len(list(tmp_path.glob("results/*/report.html"))) == 3
    assert pd.read_csv(tmp_path / "results/source-zoned/summary.csv").converged.all()
    assert all("python 3.14" in log.read_text() for log in tmp_path.glob("results/*/logs/*.log"))
    assert not (tmp_path / "cache/modflow6").exists(), "mf6 should come from the environment"
