"""Where each source probably is."""

from collections.abc import Iterator

from matplotlib.collections import LineCollection
from matplotlib.patches import Patch

from plumewise.forecast.regions import SHARES, regions
from plumewise.inference.summary import given_presence
from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.plotting import INK, RED, Picture

REGIONS = dict(zip(SHARES, ("#fbe0c4", "#f29e5c", "#b5341f")))


def source_maps(findings: Findings) -> Iterator[Picture]:
    study, posteriors = findings.study, findings.answered(findings.posteriors)
    for number, source in enumerate(study.space.sources, 1):
        keys = f"{source}.x", f"{source}.y"
        if not (study.sampling and posteriors and set(keys) <= study.priors.keys()):
            continue
        shown = [name for name in posteriors if findings.draws(name, keys[0]) is not None]
        views = [(name, findings.heading(name) or "search area", False) for name in shown]
        if not views:
            continue
        if len(views) == 1:
            views.append((views[0][0], "close up", True))
        figure, axes = plotting.panels(len(views), 3, 3.1 if len(views) > 2 else 4.2)
        for ax, (scenario, title, close) in zip(axes, views):
            x, y = (given_presence(posteriors[scenario], key, source) for key in keys)
            box, edges = study.scenarios[scenario].space.search_area(source, study.aquifer)
            ax.contourf(
                *regions(x, y, findings.statistics(scenario).ess[keys[0]], box, edges),
                colors=list(REGIONS.values()),
            )
            if study.truth:
                ax.scatter(*(study.truth[key] for key in keys), 60, INK, marker="+", linewidths=1)
            rim = LineCollection(edges.reshape(-1, 2, 2), colors=RED, lw=0.8)
            ax.add_collection(rim, autolim=False)
            if not close:
                ax.set(xlim=box[0], ylim=box[1])
            plotting.mark_wells(ax, study)
            length = study.units.length
            ax.set(title=title, xlabel=f"x ({length})", ylabel=f"y ({length})")
            ax.set_aspect("auto" if close else "equal")
            ax.locator_params(nbins=4)
        shades = [Patch(color=colour, label=f"{share:.0%}") for share, colour in REGIONS.items()]
        figure.legend(handles=shades[::-1], loc="outside lower center", ncols=3)
        caption = f"The smallest regions that hold the source {source} with each probability."
        caption += " The cross is the truth." if study.truth else ""
        yield Picture(f"source-{number}", figure, caption)
