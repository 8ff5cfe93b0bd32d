"""Local jobs as forks of one process that has done the imports, which take seconds a job."""

import contextlib
import multiprocessing
import os
import re
import runpy
import threading
from multiprocessing import connection, forkserver
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

# A study is not read yet, so these are guesses. A wrong one only costs time.
LIKELY_IMPORTS = {
    rb"variance|measurements": "plumewise.fields.simulation",
    rb"mf6|mt3dms|modflow6|periods": "flopy",
}
THREAD_POOLS = ("OMP", "OPENBLAS", "MKL")

# Starting a process asks after all others, and an exit code can be read only once.
_asking = threading.Lock()


def fork_jobs(studies: list[str]) -> None:
    """Returns at once: the imports go on beside Snakemake's own."""
    os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS})
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    text = b"".join(Path(path).read_bytes()[:100_000] for path in studies if Path(path).is_file())
    likely = [module for sign, module in LIKELY_IMPORTS.items() if re.search(sign, text)]
    forkserver.set_forkserver_preload([*likely, "plumewise.cli.preload"])
    # The server's socket cannot have a long path. Without the server, jobs only start slower.
    with contextlib.suppress(OSError):
        forkserver.ensure_running()
        _fork_scripts()


def _fork_scripts() -> None:
    """Snakemake has no hook for how a script starts. Those with an environment start its way."""
    from snakemake.script import PythonScript

    in_new_python = PythonScript.execute_script

    def execute_script(script: Any, fname: str, edit: bool = False) -> None:
        if script.conda_env or script.container_img or script.env_modules:
            return in_new_python(script, fname, edit)
        process = multiprocessing.get_context("forkserver").Process(target=_run, args=(fname,))
        with _asking:
            process.start()
        connection.wait([process.sentinel])
        with _asking:
            process.join()
        if process.exitcode:
            raise CalledProcessError(process.exitcode, fname)

    PythonScript.execute_script = execute_script


def _run(script: str) -> None:
    runpy.run_path(script, run_name="__main__")
