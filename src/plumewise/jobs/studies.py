"""The studies of one run, and their answers."""

import csv
import functools
from collections.abc import Iterable
from pathlib import Path

from plumewise.errors import ModelInputError, StudyError
from plumewise.jobs.ownership import earlier_owner
from plumewise.storage import RESULTS
from plumewise.study.load import load_study
from plumewise.study.study import Study


@functools.cache  # The command line and the Snakefile both ask.
def _read_once(path: str) -> Study:
    try:
        return load_study(path)
    except ModelInputError as error:
        from plumewise.engines.own.copying import modflows_reason

        reason = error.folder and modflows_reason(error.folder)
        raise StudyError(f"{error}. {reason or 'Restore or correct it.'}") from None


def load_studies(paths: list[str]) -> dict[str, Study]:
    studies: dict[str, Study] = {}
    for path in {Path(path).resolve(): path for path in paths}.values():
        study = _read_once(path)
        rivals = [s.path for name, s in studies.items() if name.casefold() == study.name.casefold()]
        for rival in filter(None, [*rivals, earlier_owner(study)]):
            raise StudyError(
                f"{path} and {rival} are both named {study.name!r}, and one would overwrite the "
                f"other's results: change one name, or remove {RESULTS / study.name}"
            )
        studies[study.name] = study
    return studies


def print_answers(names: Iterable[str]) -> None:
    for name in names:
        folder = RESULTS / name
        if (folder / "answer.txt").exists():
            print(f"\n{(folder / 'answer.txt').read_text('utf-8')}Report: {folder / 'report.html'}")


def has_answers(names: Iterable[str]) -> bool:
    """False if any scenario's chains did not converge."""
    paths = filter(Path.exists, (RESULTS / name / "summary.csv" for name in names))
    rows = (row for path in paths for row in csv.DictReader(path.read_text("utf-8").splitlines()))
    return all(row["converged"] == "True" for row in rows)
