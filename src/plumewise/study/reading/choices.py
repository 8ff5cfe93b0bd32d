"""Which engine and which emulator a study gets."""

import shutil
from pathlib import Path

from plumewise.errors import StudyError
from plumewise.site.aquifer import Aquifer
from plumewise.site.samples import Sampling
from plumewise.site.sources import Sources
from plumewise.study.schema.settings import EngineSection
from plumewise.study.schema.study import StudyFile

MOST_BACKWARD_RUNS = 330  # Past this many, the runs that train a surrogate are fewer.
PROGRAMS = {"flow_program": ("mf2005",), "transport_program": ("mt3dms", "mt3dusgs")}


def choose_engine(file: StudyFile, folder: Path) -> EngineSection:
    needs_modflow = bool(file.aquifer.periods or file.aquifer.modflow6)
    settled: dict[str, str] = {"name": file.engine.name or ("mf6" if needs_modflow else "builtin")}
    used = {"engine": settled["name"], "cross_check": file.cross_check}
    if file.cross_check == settled["name"]:
        raise StudyError("name an engine other than the study's own", "cross_check")
    for key, name in used.items():
        if name == "builtin" and needs_modflow:
            raise StudyError("the built-in engine has steady flow only: use mf6 or mt3dms", key)
        if name == "mt3dms":
            if any(s.end is not None and s.held for s in file.sources):
                message = "MT3DMS cannot end a source held at a concentration: use builtin or mf6"
                raise StudyError(message, key)
            settled |= {program: _find(file.engine, program, folder) for program in PROGRAMS}
    return file.engine.model_copy(update=settled)


def needs_table(file: StudyFile) -> bool:
    asked = file.emulator.name == "table" or file.emulator.compare
    return bool(asked or any(source.history or source.probability for source in file.sources))


def choose_emulator(
    file: StudyFile, engine: EngineSection, sources: Sources, aquifer: Aquifer, sampling: Sampling
) -> str:
    obstacle = None
    if aquifer.model and aquifer.model.obstacle:
        obstacle = aquifer.model.obstacle
    elif engine.name != "builtin" and not aquifer.model:
        obstacle = "it needs the built-in engine, or your own model"
    elif sources.alter_flow():
        obstacle = "a source of uncertain place or water_rate changes the flow"
    elif sources.vary_aquifer:
        obstacle = "the aquifer has priors"
    elif aquifer.holds_a_source:
        obstacle = "a source is held at a concentration"
    if sources.has_extras and (
        obstacle or file.emulator.name not in (None, "table") or file.emulator.compare
    ):
        raise StudyError(
            f"a history or a probability needs a response table: {obstacle or 'remove `emulator`'}",
            "sources",
        )
    dear = aquifer.model and len(sampling.visits(aquifer.model.steady)[0]) > MOST_BACKWARD_RUNS
    name = file.emulator.name or (
        "auto" if obstacle or (dear and not sources.has_extras) else "table"
    )
    if name == "table" and obstacle:
        raise StudyError(f"a response table is not valid, as {obstacle}: use auto", "emulator")
    if name != "table" and file.emulator.compare:
        raise StudyError("this compares with a response table: remove it", "emulator", "compare")
    return name


def _find(engine: EngineSection, key: str, folder: Path) -> str:
    named = getattr(engine, key)
    candidates = (str(folder.absolute() / named), named) if named else PROGRAMS[key]
    for found in filter(None, map(shutil.which, candidates)):
        return str(Path(found).absolute())
    raise StudyError(
        f"no program {named or ' or '.join(PROGRAMS[key])} can be run: put it on PATH, or give its "
        "path here. The USGS distributes MODFLOW-2005 and MT3D-USGS",
        *("engine", key),
    )
