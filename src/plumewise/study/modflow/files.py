"""The input files of a MODFLOW 6 simulation: which there are, and a copy that stands alone."""

import hashlib
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from plumewise.errors import ModelInputError

TOKEN = r"""'[^']*'|"[^"]*"|[^\s,]+"""
REFERENCE = re.compile(
    rf"(?im)^(?![ \t]*(?:#|!|//))(.*?\b(OPEN/CLOSE|FILEIN|FILEOUT)[ \t]+)({TOKEN})"
)
REPEATED = re.compile(r"(?<!\S)(\d{1,7})\*([-+.\d][^\s,]*)")
BLOCK = re.compile(r"(?ims)^[ \t]*BEGIN[ \t]+(\w+)([^\n]*)\n(.*?)^[ \t]*END[ \t]+\1")
# These only write output, or read another model's. Plumewise brings its own.
REPLACED = ("OC6", "OBS6", "FMI6")


class Package(NamedTuple):
    kind: str
    path: Path
    name: str


@dataclass(frozen=True)
class ModelFiles:
    kind: str
    name: str
    options: list[list[str]]
    packages: list[Package]
    solver: Path | None
    timing: Path
    folder: Path  # that its paths are relative to

    def of_kind(self, *kinds: str) -> list[Package]:
        return [package for package in self.packages if package.kind in kinds]


def read(path: Path) -> str:
    try:
        return path.read_text("latin-1")  # Any bytes pass through a copy unchanged.
    except OSError as error:
        raise ModelInputError(f"cannot read {path} ({error.strerror})") from None


def write(path: Path, *blocks: tuple[str, Iterable[str]]) -> None:
    text = "".join(
        "\n".join([f"BEGIN {name}", *(f"  {line}" for line in lines), f"END {name.split()[0]}\n\n"])
        for name, lines in blocks
    )
    path.write_text(text, "latin-1")


def rows(text: str, block: str) -> list[list[str]]:
    """The words on each line of every block of this name."""
    lines = (
        re.split(r"(?:^|\s)(?:#|!|//)", line)[0]
        for match in BLOCK.finditer(text)
        if match[1].upper() == block
        for line in match[3].splitlines()
    )
    return [
        [word.strip("'\"") for word in words]
        for line in lines
        if (words := re.findall(TOKEN, line))
    ]


def options(text: str) -> dict[str, list[str]]:
    return {row[0].upper(): row[1:] for row in rows(text, "OPTIONS")}


def period_numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"(?im)^[ \t]*BEGIN[ \t]+PERIOD[ \t]+(\d+)", text)]


def simulation_folders(folder: Path) -> list[Path]:
    """Flow and transport are often two simulations, side by side."""
    found = (
        [folder / "mfsim.nam"] if (folder / "mfsim.nam").exists() else folder.glob("*/mfsim.nam")
    )
    return sorted(path.parent for path in found)


def read_models(folder: Path) -> list[ModelFiles]:
    text, models = read(folder / "mfsim.nam"), []
    solvers = {n.upper(): row[1] for row in rows(text, "SOLUTIONGROUP") for n in row[2:]}
    try:
        timing = _at(folder, rows(text, "TIMING")[0][1])
        for kind, file, name, *_ in rows(text, "MODELS"):
            own = read(_at(folder, file))
            packages = [
                Package(row[0].upper(), _at(folder, row[1]), row[2] if row[2:] else "")
                for row in rows(own, "PACKAGES")
                if row[0].upper() not in REPLACED
            ]
            solver = _at(folder, solvers[name.upper()]) if name.upper() in solvers else None
            models.append(
                ModelFiles(
                    kind.upper(), name, rows(own, "OPTIONS"), packages, solver, timing, folder
                )
            )
    except (IndexError, ValueError):
        raise ModelInputError(f"a name file in {folder} is incomplete") from None
    return models


def referenced(path: Path, folder: Path) -> list[Path]:
    """A package's file, and every file that it reads in turn."""
    found = [path]
    for match in REFERENCE.finditer(read(path)):
        if match[2].upper() != "FILEOUT":
            inner = _at(folder, match[3])
            found += referenced(inner, folder) if match[2].upper() == "FILEIN" else [inner]
    return found


def digest(models: list[ModelFiles]) -> str:
    content = hashlib.sha256()
    for model in models:
        content.update(
            repr([model.name, model.options, [(p.kind, p.name) for p in model.packages]]).encode()
        )
        for path in filter(None, [model.timing, model.solver, *(p.path for p in model.packages)]):
            for each in referenced(path, model.folder):
                content.update(read(each).encode("latin-1"))
    return content.hexdigest()


@dataclass
class Copy:
    """Every file gets a new name in one folder, so that no output can reach the user's."""

    folder: Path
    names: dict[Path, str] = field(default_factory=dict)

    def add(self, path: Path, origin: Path, is_data: bool = False) -> str:
        if path not in self.names:
            name = self._name(path)
            if not path.is_file():
                return name  # MODFLOW will say what is missing.
            if is_data:
                shutil.copyfile(path, self.folder / name)
            else:
                text = REFERENCE.sub(lambda match: self._local(match, origin), read(path))
                (self.folder / name).write_text(_plainly(text), "latin-1")
        return self.names[path]

    def _name(self, path: Path) -> str:
        plain = re.sub(r"[^A-Za-z0-9.]", "_", path.name)[-40:]
        return self.names.setdefault(path, f"{len(self.names)}-{plain}")

    def _local(self, match: re.Match, origin: Path) -> str:
        path, kind = _at(origin, match[3]), match[2].upper()
        if kind == "OPEN/CLOSE" and path.is_file() and _is_blank(path):
            return "#"  # An empty list is an empty period to MODFLOW, and a fault to flopy.
        return match[1] + (
            self._name(path) if kind == "FILEOUT" else self.add(path, origin, kind != "FILEIN")
        )


def _is_blank(path: Path) -> bool:
    with path.open(encoding="latin-1") as lines:
        return not any(map(str.strip, lines))


def _plainly(text: str) -> str:
    """Without the comments and the repeat counts that MODFLOW reads and flopy does not."""
    text = re.sub(r"(?m)^[ \t]*//", "#", text)
    return (
        REPEATED.sub(lambda match: " ".join([match[2]] * int(match[1])), text)
        if "*" in text
        else text
    )


def _at(folder: Path, written: str) -> Path:
    """As Windows would find it."""
    for part in Path(written.strip("'\"").replace("\\", "/")).parts:
        if not (folder / part).exists():
            part = next((p.name for p in folder.glob("*") if p.name.lower() == part.lower()), part)
        folder /= part
    return folder
