"""Whose a results folder is, and whether Snakemake's records describe it."""

import os
import uuid
from pathlib import Path

from filelock import FileLock, Timeout

from plumewise.errors import PlumewiseError
from plumewise.jobs.lifetime import announce_run
from plumewise.storage import RESULTS, SCRATCH_PREFIX, whole_file
from plumewise.study.study import Study

RECORDS_ID = Path(".snakemake/plumewise-records-id")

_held: list[FileLock] = []


def earlier_owner(study: Study) -> Path | None:
    """Another file that made this name's results. One that has gone was moved or renamed."""
    if not _owner_file(study).exists():
        return None
    owner = Path(_owner_file(study).read_text("utf-8"))
    return owner if owner.exists() and not owner.samefile(study.path) else None


def check_writable() -> None:
    """Snakemake writes its records even when there is nothing to run."""
    for folder in (Path(), RESULTS, RECORDS_ID.parent):
        if folder.exists() and not os.access(folder, os.W_OK):
            raise PlumewiseError(
                f"cannot write to {folder.resolve()}: run from a folder that you may write to"
            )


def records_id() -> str:
    """Changes when Snakemake's records of what made each file are lost."""
    if not RECORDS_ID.exists():
        with whole_file(RECORDS_ID) as scratch:
            scratch.write_text(uuid.uuid4().hex[:12])
    return RECORDS_ID.read_text()


def claim(study: Study, version: str) -> None:
    """Lock the study's results until this process ends, however it ends, and sign them."""
    folder = RESULTS / study.name
    (folder / "shared").mkdir(parents=True, exist_ok=True)
    _held.append(FileLock(folder / "shared/lock", timeout=0))
    try:
        _held[-1].acquire()
    except Timeout:
        raise PlumewiseError(f"another run is writing {folder}: wait for it to end") from None
    announce_run(study.name, version)
    for leftover in folder.rglob(f"{SCRATCH_PREFIX}*"):
        leftover.unlink(missing_ok=True)
    with whole_file(_owner_file(study)) as scratch:
        scratch.write_text(os.path.relpath(study.path.resolve()), "utf-8")


def _owner_file(study: Study) -> Path:
    return RESULTS / study.name / "shared/study-file.txt"
