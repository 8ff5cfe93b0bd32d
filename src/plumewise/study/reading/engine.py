"""The `engine` section, with its name and its programs settled."""

import shutil
from pathlib import Path

from plumewise.engines.settings import EngineSettings
from plumewise.errors import StudyError
from plumewise.study.schema.settings import EngineSection
from plumewise.study.schema.study import StudyFile

PROGRAMS = {"flow_program": ("mf2005",), "transport_program": ("mt3dms", "mt3dusgs")}


def read_engine(file: StudyFile, folder: Path) -> EngineSettings:
    settled: dict = file.engine.model_dump() | {"name": file.engine_name}
    if file.cross_check == file.engine_name:
        raise StudyError("name an engine other than the study's own", "cross_check")
    if "mt3dms" in (file.engine_name, file.cross_check):
        settled |= {program: _find(file.engine, program, folder) for program in PROGRAMS}
    return EngineSettings(**settled)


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
