"""The forward route of a user's model, taken where its backward runs turn out to be of no use."""

from dataclasses import replace
from pathlib import Path

from plumewise.errors import StudyError
from plumewise.study.budget import within_budget
from plumewise.study.study import Study

FINDING = "results/{study}/shared/backward-fault.txt"  # empty where the backward runs hold


def forward_route(study: Study, fault: str) -> Study:
    """Give the study with a surrogate on forward runs in place of its response table."""
    if study.sources.has_extras:
        raise StudyError("a history or a probability needs a response table from backward runs")
    if study.file.emulator.name:
        raise StudyError("remove `emulator: table`, and forward runs are taken instead")
    return within_budget(replace(study, emulator="auto", backward_fault=fault))


def obstacle_to_forward_route(study: Study) -> str | None:
    try:
        forward_route(study, "")
    except StudyError as error:
        return str(error)
    return None


def routed(study: Study) -> Study:
    """Give the study on the route that its last backward runs allowed."""
    finding = Path(FINDING.format(study=study.name))
    if not (study.backward_runs and finding.exists()) or obstacle_to_forward_route(study):
        return study
    fault = finding.read_text("utf-8")
    return forward_route(study, fault) if fault else study
