"""One self-contained page, its figures as files, and the answer as text."""

import base64
import json
import textwrap
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl

from plumewise.report import (
    decision_figures,
    field_figures,
    fit_figures,
    layer_figures,
    method_figures,
    plume_figures,
    posterior_figures,
    receptor_figures,
    record_checks,
    site,
    source_figures,
    tables,
    whole_plume_figures,
)
from plumewise.report.answer import answer, basis
from plumewise.report.cautions import cautions, misfit
from plumewise.report.findings import Findings
from plumewise.report.plotting import STYLE, Picture
from plumewise.storage import whole_file

SECTIONS: dict[str, list] = {
    "Site": [site.site_pictures],
    "Where the source is": [
        decision_figures.suspect_tables,
        source_figures.source_maps,
        tables.mass_tables,
    ],
    "Release history": [decision_figures.history_pictures],
    "Where the plume goes": [
        plume_figures.plume_pictures,
        layer_figures.plume_pictures,
        whole_plume_figures.whole_plume_parts,
        tables.metric_tables,
    ],
    "Receptors": [receptor_figures.breakthrough_pictures, receptor_figures.receptor_tables],
    "Test of the forecast": [record_checks.hindcast_tables],
    "Trend at each well": [record_checks.trend_tables],
    "Where to drill next": [decision_figures.drilling_parts],
    "Conductivity": [
        field_figures.field_pictures,
        layer_figures.field_pictures,
        field_figures.check_pictures,
    ],
    "Fit at each well": [
        fit_figures.misfit_maps,
        fit_figures.fit_pictures,
        fit_figures.head_pictures,
    ],
    "Posterior against prior": [posterior_figures.posterior_pictures, tables.posterior_tables],
    "Relative entropy": [method_figures.entropy_parts],
    "Sensitivity": [method_figures.sensitivity_parts],
    "Surrogates": [method_figures.surrogate_parts],
    "Diagnostics": [
        plume_figures.cross_check_pictures,
        posterior_figures.convergence_pictures,
        tables.diagnostic_tables,
    ],
    "Inputs": [tables.input_tables],
}
DOTS_PER_INCH = 120

_inherited: list[Callable] = []


def write_report(
    findings: Findings, folder: Path, provenance: dict[str, Any], workers: int = 1
) -> None:
    cautioned = {scenario: cautions(findings, scenario) for scenario in findings.study.scenarios}
    makers = [maker for own in SECTIONS.values() for maker in own]
    parts = iter(_in_parallel(partial(_made, findings, folder), makers, workers))
    sections = {
        title: [part for _ in own for part in next(parts)] for title, own in SECTIONS.items()
    }
    answers = [
        {
            "heading": findings.heading(scenario),
            "misfit": misfit(findings, scenario),
            "paragraphs": answer(findings, scenario),
            "cautions": cautioned[scenario],
        }
        for scenario in findings.study.scenarios
    ]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["wrapped"] = lambda text: textwrap.indent(textwrap.fill(text, 96), "  ")
    content: dict[str, Any] = {
        "name": findings.study.name,
        "analyte": findings.study.analyte,
        "answers": answers,
        "basis": basis(findings),
    }
    content |= {"sections": sections, "provenance": provenance}
    texts = {
        name: templates.get_template(name).render(content) for name in ("report.html", "answer.txt")
    }
    texts["provenance.json"] = json.dumps(
        provenance | {"file": findings.study.file.model_dump(mode="json")}, indent=1
    )
    for name, text in texts.items():
        with whole_file(folder / name) as scratch:
            scratch.write_text(text, "utf-8")


def _in_parallel(work: Callable, tasks: list, workers: int) -> list:
    """Forks inherit `work`, which holds open files and so could not be sent to them."""
    if workers == 1:
        return list(map(work, tasks))
    with ProcessPoolExecutor(workers, get_context("fork"), _inherited.append, (work,)) as pool:
        return list(pool.map(_inherited_work, tasks))


def _inherited_work(task: Any) -> Any:
    return _inherited[0](task)


def _made(findings: Findings, folder: Path, maker: Callable) -> list[dict[str, Any]]:
    with mpl.rc_context(STYLE):
        return [_rendered(part, folder) for part in maker(findings)]


def _rendered(part: Picture | tables.Table, folder: Path) -> dict[str, Any]:
    if isinstance(part, tables.Table):
        return part._asdict()
    path = folder / "figures" / f"{part.name}.png"
    with whole_file(path) as scratch:
        part.figure.savefig(scratch, dpi=DOTS_PER_INCH)
    part.figure.clear()
    return {"image": base64.b64encode(path.read_bytes()).decode(), "caption": part.caption}
