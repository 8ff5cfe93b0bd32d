"""The forward route of a user's model, taken where its backward runs turn out to be of no use."""

from pathlib import Path

from plumewise.errors import StudyError
from plumewise.study.study import Study

FINDING = "results/{study}/shared/backward-fault.txt"  # empty where the backward runs hold


def obstacle_to_forward_route(study: Study) -> str | None:
    try:
        study.on_forward_route("backward runs do not hold")
    except StudyError as error:
        return str(error)
    return None


def routed(study: Study) -> Study:
    """Give the study on the route that its last backward runs allowed."""
    finding = Path(FINDING.format(study=study.name))
    if not (study.plan.backward_runs and finding.exists()) or obstacle_to_forward_route(study):
        return study
    fault = finding.read_text("utf-8")
    return study.on_forward_route(fault) if fault else study
