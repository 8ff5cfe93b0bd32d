"""What a named well draws from each of its cells in a solved flow."""

import numpy as np

from plumewise.engines.modflow.results import SavedFlow
from plumewise.engines.own.survey import durations
from plumewise.site.modflow import files
from plumewise.site.modflow.model import OwnModel
from plumewise.site.modflow.wells import openings


def pumped_volumes(flow: SavedFlow, model: OwnModel, name: str) -> np.ndarray:
    """Give the mean rate at which water leaves each of the well's cells, over the study's times."""
    shares, drawn = durations(flow, model), np.zeros(flow.size)
    for package in files.read_models(flow.folder)[0].of_kind("WEL6", "MAW6"):
        numbers: dict[str, list[int]] = {}
        for step in np.flatnonzero(shares):
            period = flow.heads["period"][step, 0]
            begun = [block for block in package.named("PERIOD") if block.period <= period]
            block = begun[-1] if begun else None
            if (text := block.text if block else "") not in numbers:
                found = openings(package, block, flow.shape)
                numbers[text] = [each.number for each in found if each.name == name.upper()]
            for record in flow.budget[step]:
                if record.text == package.kind[:-1] and record.package == package.name:
                    entries = record.data[np.isin(record.data["number"], numbers[text])]
                    drawn -= shares[step] * flow.summed(entries, entries["flow"].clip(max=0))
    return drawn[model.wells[name.upper()]]
