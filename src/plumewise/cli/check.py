"""`plumewise check`: say what was read, and draw the site."""

import tempfile
from pathlib import Path

import matplotlib as mpl
import numpy as np
from rich.console import Console
from rich.table import Table

from plumewise.engines.builtin.flow import solve_flow
from plumewise.engines.simulator import Simulator
from plumewise.jobs.plan import watch
from plumewise.jobs.studies import RESULTS, load_studies
from plumewise.report.cautions import head_cautions
from plumewise.report.overview import overview
from plumewise.report.plotting import STYLE
from plumewise.report.samples_read import write_samples
from plumewise.report.site import site_map
from plumewise.storage import failed_runs
from plumewise.study.budget import run_counts
from plumewise.study.study import Study

SECONDS_A_CELL_STEP = 5e-6  # of MODFLOW 6 transport, on one core of a current machine


def check(path: str) -> int:
    """Where K is known this solves the flow, and so finds an aquifer that runs dry."""
    (study,) = load_studies([path]).values()
    rows, head = overview(study), None
    if study.aquifer.model:
        head, time = _try_own_model(study)
        rows.append(("Time", time))
    elif study.k is not None:
        model = Simulator(study.aquifer).model(study.k, study.reference_releases(), 1)
        head = solve_flow(model, study.aquifer.periods[0]).head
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


def _try_own_model(study: Study) -> tuple[np.ndarray, str]:
    """Its heads, and how long its runs will take."""
    from plumewise.engines.own.preparation import prepare  # flopy takes a second to import.
    from plumewise.engines.own.simulator import OwnSimulator

    failures = failed_runs(study.name)
    with tempfile.TemporaryDirectory(prefix="plumewise-") as folder:
        prepare(study.aquifer, study.engine, Path(folder), failures)
        simulator = OwnSimulator(study.aquifer, study.engine, Path(folder), failures)
        simulator.check_receptors_are_wet(watch(study))
        if study.sampling:
            simulator.check_wells_are_wet(study.sampling)
        steps, state, own = len(simulator.edges) - 1, simulator.state, simulator.own
    each = SECONDS_A_CELL_STEP * steps * own.cells.active.sum() * (not own.coupled) + 0.3
    each += float(state["seconds"]) * bool(own.coupled or study.field)
    minutes = each * sum(run_counts(study).values()) / 60
    total = f"{minutes / 60:.1f} hours" if minutes > 120 else f"{max(minutes, 1):.0f} min"
    return np.where(
        simulator.weights.wet.ravel(), state["head"], np.nan
    ), f"about {total} on one core, in runs of {steps:,} time steps"
