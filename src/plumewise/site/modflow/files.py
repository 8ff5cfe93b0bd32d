"""The input files of a MODFLOW 6 simulation: which there are, and a copy that stands alone."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from plumewise.errors import ModelInputError, StudyError
from plumewise.site.modflow.syntax import (
    COMMENT_MARKS,
    WORD,
    Block,
    InputFile,
    keyword,
    locate,
    read,
    words,
    write,
)

# OPEN/CLOSE starts its line. FILEIN follows a file's type, which is among the first three words.
REFERENCE = re.compile(
    rf"(?im)^([ \t,]*(?:(OPEN/CLOSE)|(?:(?!#|!|//)[^ \t,\n]+[ \t,]+){{0,2}}\w+6[ \t,]+FILEIN)"
    rf"[ \t,]+)({WORD})"
)
INPUT_PREFIX = "input-"  # of the copies that hold blocks, and not bare data
# These only write output, or read another model's. Plumewise brings its own.
REPLACED = ("OC6", "OBS6", "FMI6")
OUTPUT_OPTION = re.compile(
    r"(?i)[^ \t,]+[ \t,]+FILEOUT\b|(OBS6|NCF6|NOGRB|LIST|PRINT_\w+|EXPORT_\w+|NETCDF_\w+)\b"
)
# Solver keywords that MODFLOW has since renamed, or has dropped because they did nothing.
RENAMED = re.compile(r"(?im)^([ \t]*(?:OUTER|INNER))_HCLOSE\b")
RETIRED = re.compile(r"(?im)^[ \t]*OUTER_RCLOSEBND\b.*$")


@dataclass(frozen=True)
class Package(InputFile):
    kind: str
    name: str  # as given, or else as MODFLOW makes it up, such as WEL-2


@dataclass(frozen=True)
class ModelFiles:
    kind: str
    name: str
    name_file: InputFile
    packages: list[Package]
    solver: InputFile | None
    timing: InputFile
    joined_to_itself: bool  # by an exchange, as at a periodic boundary

    def of_kind(self, *kinds: str) -> list[Package]:
        return [package for package in self.packages if package.kind in kinds]

    def only(self, *kinds: str) -> Package:
        """Give a package that the model cannot do without."""
        for package in self.of_kind(*kinds):
            return package
        raise ModelInputError(f"{self.name_file.path} lists no {' or '.join(kinds)} package")


def read_folder(folder: Path) -> list[ModelFiles]:
    """Read the models of one simulation, or of several that lie side by side in a folder."""
    if (folder / "mfsim.nam").exists():
        return read_models(folder)
    if found := sorted(folder.glob("*/mfsim.nam")):
        return [model for path in found for model in read_models(path.parent)]
    for path in [folder] if folder.is_file() else sorted(folder.rglob("*.[nNmM][aAfF][mMnN]")):
        if re.search(r"(?im)^[ \t]*BAS6[ \t]+\d+", read(path)):
            raise StudyError(
                f"{path} is a model for MODFLOW-2005 or one of its kin, and Plumewise runs MODFLOW "
                "6: convert it with mf5to6, the converter that the USGS ships with MODFLOW 6"
            )
    raise StudyError(f"{folder} has no mfsim.nam: name the folder of a MODFLOW 6 simulation")


def read_models(folder: Path) -> list[ModelFiles]:
    def file(written: str) -> InputFile:
        return InputFile(locate(folder, written), folder)

    simulation, models = file("mfsim.nam"), []
    with simulation.reading():
        timing = file(simulation.rows("TIMING")[0][1])
        solutions = (row for row in simulation.rows("SOLUTIONGROUP") if row[0].upper() != "MXITER")
        solvers = {name.upper(): file(row[1]) for row in solutions for name in row[2:]}
        exchanges = [(row[2].upper(), row[3].upper()) for row in simulation.rows("EXCHANGES")]
        for kind, written, name, *_ in simulation.rows("MODELS"):
            name_file, key = file(written), name.upper()
            packages, solver = list(_packages(name_file)), solvers.get(key)
            joined = (key, key) in exchanges
            models.append(
                ModelFiles(kind.upper(), name, name_file, packages, solver, timing, joined)
            )
    return models


def _packages(name_file: InputFile) -> Iterator[Package]:
    kinds: list[str] = []
    with name_file.reading():
        for kind, written, *rest in name_file.rows("PACKAGES"):
            kinds.append(kind := kind.upper())
            named = rest and not rest[0].startswith(COMMENT_MARKS)
            name = rest[0].upper() if named else f"{kind[:-1]}-{kinds.count(kind)}"
            if kind not in REPLACED:
                yield Package(locate(name_file.folder, written), name_file.folder, kind, name)


def kept_options(file: InputFile) -> list[str]:
    """List the lines of a file's options, without those that only ask for output."""
    lines = (line for block in file.named("OPTIONS") for line in block.lines())
    return [line for line in lines if not OUTPUT_OPTION.match(line)]


def _text(file: InputFile, block: Block) -> str:
    """Give a block's text so that every file which it needs is named in it."""
    if block.name == "OPTIONS":
        return "\n".join(kept_options(file))
    path = block.external
    if path and path.is_file() and "FILEIN" in read(path).upper():
        return "\n".join(block.lines())
    return block.text


def _target(match: re.Match, folder: Path) -> Path:
    return locate(folder, words(match[3])[0])


def referenced(file: InputFile) -> Iterator[Path]:
    """Yield an input file's path, and that of every file which it reads in turn."""
    yield file.path
    for block in file.blocks:
        for match in REFERENCE.finditer(_text(file, block)):
            path = _target(match, file.folder)
            yield from [path] if match[2] else referenced(InputFile(path, file.folder))


def digest(models: list[ModelFiles]) -> str:
    content = hashlib.sha256()
    for model in models:
        listed = [(package.kind, package.name) for package in model.packages]
        content.update(ascii([model.name, kept_options(model.name_file), listed]).encode())
        inputs = filter(None, [model.timing, model.solver, *model.packages])
        for path in dict.fromkeys(path for file in inputs for path in referenced(file)):
            with InputFile(path, path.parent).reading():
                content.update(path.read_bytes())
    return content.hexdigest()


@dataclass
class Copy:
    """Every file gets a new name in one folder, and none asks for output that could leave it."""

    folder: Path
    names: dict[Path, str] = field(default_factory=dict)

    def add(self, file: InputFile, *options: str) -> str:
        """Copy a file with all that it reads, and with further options. Returns its new name."""
        name = self._name(file.path, INPUT_PREFIX)
        if file.path.is_file():  # If not, MODFLOW will say what is missing.
            kept = [line for line in kept_options(file) if keyword(line) not in options]
            blocks = [(b.heading, _text(file, b)) for b in file.blocks if b.name != "OPTIONS"]
            if options or file.named("OPTIONS"):
                blocks.insert(0, ("OPTIONS", "\n".join([*kept, *options])))
            local = [(heading, [self._local(text, file.folder)]) for heading, text in blocks]
            write(self.folder / name, *local)
        return name

    def of(self, file: InputFile) -> InputFile:
        """Give the copy of a file that has been added."""
        return InputFile(self.folder / self.names[file.path], self.folder)

    def _local(self, text: str, origin: Path) -> str:
        def renamed(match: re.Match) -> str:
            path = _target(match, origin)
            if not match[2]:
                return match[1] + self.add(InputFile(path, origin))
            if path not in self.names and path.is_file():
                shutil.copyfile(path, self.folder / self._name(path))
            return match[1] + self._name(path)

        return REFERENCE.sub(renamed, RETIRED.sub("", RENAMED.sub(r"\1_DVCLOSE", text)))

    def _name(self, path: Path, prefix: str = "data-") -> str:
        plain = re.sub(r"[^A-Za-z0-9.]", "_", path.name)[-40:]
        return self.names.setdefault(path, f"{prefix}{len(self.names)}-{plain}")
