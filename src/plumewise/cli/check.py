"""`plumewise check`: say what was read, and draw the site."""

import matplotlib as mpl
import numpy as np
from rich.console import Console
from rich.table import Table

from plumewise.cli.trial import try_own_model
from plumewise.engines.builtin.flow import solve_flow
from plumewise.engines.simulator import Simulator
from plumewise.jobs.studies import RESULTS, load_studies
from plumewise.report.cautions import head_cautions
from plumewise.report.overview import overview
from plumewise.report.plotting import STYLE
from plumewise.report.samples_read import write_samples
from plumewise.report.site import site_map


def check(path: str) -> int:
    """Where K is known this solves the flow, and so finds an aquifer that runs dry."""
    (study,) = load_studies([path]).values()
    head = time = None
    if study.aquifer.model:
        study, head, time = try_own_model(study)
    rows = overview(study)
    if time:
        rows.append(("Time", time))
    elif study.k is not None:
        model = Simulator(study.aquifer).model(study.k, study.reference_releases(), 1)
        head = solve_flow(model, study.aquifer.hydraulics.periods[0]).head
    if head is not None:
        rows.append(
            ("Solved heads", f"{np.nanmin(head):.5g} to {np.nanmax(head):.5g} {study.units.length}")
        )
        rows += [("Caution", text) for text in head_cautions(study.aquifer, head)]
    table = Table.grid(padding=(0, 2))
    for row in rows:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False).print(table)
    picture = RESULTS / study.name / "site.png"
    picture.parent.mkdir(parents=True, exist_ok=True)
    write_samples(study, picture.parent)
    with mpl.rc_context(STYLE):
        measured = study.measurements.places if study.measurements else None
        site_map(study, study.k, head, measured).figure.savefig(picture, dpi=120)
    print(f"\n{path} is ready to run. Site map: {picture}")
    return 0
