"""`plumewise check`: say what was read, and draw the site."""

from pathlib import Path

import matplotlib as mpl
from rich.console import Console
from rich.table import Table

from plumewise.engines.builtin.flow import solve_flow
from plumewise.engines.simulator import Simulator
from plumewise.jobs.studies import RESULTS, load_studies
from plumewise.report.overview import overview
from plumewise.report.plotting import STYLE
from plumewise.report.site import site_map
from plumewise.study.study import Study


def check(path: str) -> int:
    (study,) = load_studies([path]).values()
    table = Table.grid(padding=(0, 2))
    for row in overview(study):
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False).print(table)
    _draw_site(study, picture := RESULTS / study.name / "site.png")
    print(f"\n{path} is ready to run. Site map: {picture}")
    return 0


def _draw_site(study: Study, path: Path) -> None:
    """Where K is known this solves the flow, and so finds an aquifer that runs dry."""
    head = None
    if study.k is not None:
        model = Simulator(study.aquifer).model(study.k, study.reference_releases(), 1)
        head = solve_flow(model, study.aquifer.periods[0]).head
    path.parent.mkdir(parents=True, exist_ok=True)
    with mpl.rc_context(STYLE):
        measured = study.measurements.places if study.measurements else None
        site_map(study, study.k, head, measured).figure.savefig(path, dpi=120)
