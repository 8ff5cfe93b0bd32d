"""Giving a copy of the user's model another K."""

import re
from pathlib import Path

import flopy
import numpy as np

from plumewise.study.modflow import files


def scale_conductivity(folder: Path, factors: np.ndarray) -> None:
    """Multiply K in every direction, cell by cell."""
    (name,) = (
        row[1]
        for row in files.rows(files.read(folder / "gwf6.nam"), "PACKAGES")
        if row[0] == "NPF6"
    )
    text = files.read(folder / name)
    settings, lines = files.options(text), []
    with np.load(folder / "npf.npz") as arrays:
        for key, values in arrays.items():
            if key in ("K", "K22", "K33") and f"{key}OVERK" not in settings:
                values = values * factors
            (folder / f"{key}.txt").write_text("\n".join(map(str, values.tolist())))
            lines += [key, f"OPEN/CLOSE {key}.txt"]
    block = "\n".join(["BEGIN GRIDDATA", *lines, "END GRIDDATA"])
    text = re.sub(r"(?ims)^[ \t]*BEGIN[ \t]+GRIDDATA.*?^[ \t]*END[ \t]+GRIDDATA", block, text)
    (folder / name).write_text(text, "latin-1")


def keep_arrays(folder: Path, name: str) -> None:
    """Those of the NPF package, so that no later run has to load the model."""
    simulation = flopy.mf6.MFSimulation.load(
        sim_ws=folder, verbosity_level=0, load_only=["npf"], strict=False
    )
    npf = simulation.get_model(name).npf
    given = {row[0].upper() for row in files.rows(files.read(folder / npf.filename), "GRIDDATA")}
    keys = given & {"ICELLTYPE", "K", "K22", "K33", "ANGLE1", "ANGLE2", "ANGLE3", "WETDRY"}
    np.savez(
        folder / "npf.npz", **{key: getattr(npf, key.lower()).array.ravel() for key in sorted(keys)}
    )
