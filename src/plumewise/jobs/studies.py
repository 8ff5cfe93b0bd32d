"""The studies of one run, and whose each results folder is."""

import csv
import functools
import os
from collections.abc import Iterable
from pathlib import Path

from plumewise.errors import StudyError
from plumewise.storage import whole_file
from plumewise.study.load import load_study
from plumewise.study.study import Study

RESULTS = Path("results")

_read_once = functools.cache(load_study)  # The command line and the Snakefile both ask.


def load_studies(paths: list[str]) -> dict[str, Study]:
    studies: dict[str, Study] = {}
    for path in {Path(path).resolve(): path for path in paths}.values():
        study = _read_once(path)
        rivals = [s.path for name, s in studies.items() if name.casefold() == study.name.casefold()]
        for rival in [*rivals, *_earlier_owner(study)]:
            raise StudyError(
                f"{path} and {rival} are both named {study.name!r}, and one would overwrite the "
                f"other's results: change one name, or remove {RESULTS / study.name}"
            )
        studies[study.name] = study
    return studies


def claim_results(study: Study) -> None:
    with whole_file(_owner_file(study)) as scratch:
        scratch.write_text(os.path.relpath(study.path.resolve()), "utf-8")


def print_answers(names: Iterable[str]) -> None:
    for name in names:
        folder = RESULTS / name
        if (folder / "answer.txt").exists():
            print(f"\n{(folder / 'answer.txt').read_text('utf-8')}Report: {folder / 'report.html'}")


def has_answers(names: Iterable[str]) -> bool:
    """False if any scenario's chains did not converge."""
    for path in filter(Path.exists, (RESULTS / name / "summary.csv" for name in names)):
        with path.open(encoding="utf-8") as summary:
            if any(row["converged"] != "True" for row in csv.DictReader(summary)):
                return False
    return True


def _owner_file(study: Study) -> Path:
    return RESULTS / study.name / "shared" / "study-file.txt"


def _earlier_owner(study: Study) -> list[Path]:
    """Another file that made this name's results. One that has gone was moved or renamed."""
    if not _owner_file(study).exists():
        return []
    owner = Path(_owner_file(study).read_text("utf-8"))
    return [owner] if owner.exists() and not owner.samefile(study.path) else []
