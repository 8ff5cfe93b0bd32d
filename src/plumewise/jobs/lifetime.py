"""A job ends with its run, and writes nothing once another form of the study owns the results."""

import contextlib
import json
import os
import socket
import threading
import time
from pathlib import Path

import psutil

from plumewise.errors import PlumewiseError
from plumewise.storage import RESULTS, whole_file

SECONDS_BETWEEN_LOOKS = 0.2


def announce_run(study: str, version: str) -> None:
    """Record that this process makes the study's results. `version` is the study's fingerprint."""
    run = {"version": version, "host": socket.gethostname(), "process": os.getpid()}
    with whole_file(_run_file(study)) as scratch:
        scratch.write_text(json.dumps(run))


def check_still_wanted(study: str, version: str) -> None:
    if _announced(study).get("version", version) != version:
        raise PlumewiseError("the study changed while this job ran: run it again")


def end_with_run(study: str, version: str) -> None:
    """End this process, and the programs that it started, as soon as its run is over."""
    check_still_wanted(study, version)
    run, main = _announced(study), None
    if run.get("host") == socket.gethostname():  # On another node only the version can be seen.
        with contextlib.suppress(psutil.NoSuchProcess):
            main = psutil.Process(run["process"])

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess, PlumewiseError):
            while main is None or (main.is_running() and main.status() != psutil.STATUS_ZOMBIE):
                time.sleep(SECONDS_BETWEEN_LOOKS)
                check_still_wanted(study, version)
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _announced(study: str) -> dict:
    with contextlib.suppress(OSError):
        return json.loads(_run_file(study).read_text())
    return {}


def _run_file(study: str) -> Path:
    return RESULTS / study / "shared/run.json"
