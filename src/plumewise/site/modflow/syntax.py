"""The text of a MODFLOW 6 input file, read by MODFLOW's own rules.

A line is a comment if it starts with `#`, `!` or `//`. No mark ends a line early: MODFLOW takes the
words that it needs and ignores the rest. It also ignores whatever stands between blocks.
"""

import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from plumewise.errors import ModelInputError

WORD = r"""'[^'\n]*'?|"[^"\n]*"?|[^ \t,\n]+"""
COMMENT_MARKS = ("#", "!", "//")
BLOCK = re.compile(r"(?ims)^[ \t,]*BEGIN[ \t,]+(\w+)([^\n]*)\n(.*?)^[ \t,]*END[ \t,]+\1")
# Fortran may write the exponent with a D, or with no letter at all, as in 0.5-218.
EXPONENT = re.compile(r"(?i)(?<=[\d.])(?:[dq]|(?=[-+]\d))")


def read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "surrogateescape")  # Any bytes pass through a copy.
    except OSError as error:
        raise ModelInputError(f"cannot read {path} ({error.strerror})") from None


def write(path: Path, *blocks: tuple[str, Iterable[str]]) -> None:
    """Write blocks, each given as its heading, such as `PERIOD 2`, and its lines."""
    text = "".join(
        "\n".join([f"BEGIN {heading}", *lines, f"END {heading.split()[0]}\n\n"])
        for heading, lines in blocks
    )
    path.write_text(text, "utf-8", "surrogateescape")


def words(line: str) -> list[str]:
    if "'" in line or '"' in line:
        return [
            word.strip(word[0]) if word[0] in "'\"" else word for word in re.findall(WORD, line)
        ]
    return line.replace(",", " ").split()


def number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return float(EXPONENT.sub("e", word))


def number_or_word(word: str) -> float | str:
    """Read a value that may also be a name, such as that of a time series."""
    try:
        return number(word)
    except ValueError:
        return word.upper()


def statements(text: str) -> list[str]:
    """List the lines that are neither blank nor comments."""
    lines = (line.strip(" \t,") for line in text.split("\n"))
    return [line for line in lines if line and not line.startswith(COMMENT_MARKS)]


def locate(folder: Path, written: str) -> Path:
    """Find a file as Windows would: with either slash, and in any case."""
    for part in Path(written.replace("\\", "/")).parts:
        if not (folder / part).exists():
            part = next((p.name for p in folder.glob("*") if p.name.lower() == part.lower()), part)
        folder /= part
    return folder


@dataclass(frozen=True)
class Block:
    name: str
    label: str  # what follows the name, such as a period's number
    text: str
    folder: Path  # that its paths are relative to

    @property
    def heading(self) -> str:
        return f"{self.name} {self.label}"

    @property
    def period(self) -> int:
        return int(words(self.label)[0])

    @property
    def external(self) -> Path | None:
        """The text file that holds the block's lines, if there is one."""
        row = self._opening()
        return locate(self.folder, row[1]) if row and not is_binary(row) else None

    @property
    def binary(self) -> Path | None:
        """The binary file that holds the block's list, if there is one."""
        row = self._opening()
        return locate(self.folder, row[1]) if is_binary(row) else None

    def lines(self) -> list[str]:
        """List the block's statements, with those of its external file in their place."""
        lines = statements(self.text)
        if path := self.external:
            inner = itertools.takewhile(lambda line: keyword(line) != "END", statements(read(path)))
            return [*inner, *lines[1:]]
        return lines

    def rows(self) -> list[list[str]]:
        return [words(line) for line in self.lines()]

    def _opening(self) -> list[str]:
        if self.name == "TIME":  # There, OPEN/CLOSE starts an array.
            return []
        first = re.search(r"(?m)^[ \t,]*(?!#|!|//)[^ \t,\n].*", self.text)
        return words(first[0]) if first and keyword(first[0]) == "OPEN/CLOSE" else []


def keyword(line: str) -> str:
    return words(line)[0].upper()


def is_binary(control: list[str]) -> bool:
    return "(BINARY)" in map(str.upper, control)


@dataclass(frozen=True)
class InputFile:
    path: Path
    folder: Path  # that its paths are relative to

    @cached_property
    def blocks(self) -> list[Block]:
        return [
            Block(match[1].upper(), match[2].strip(), match[3], self.folder)
            for match in BLOCK.finditer(read(self.path))
        ]

    def named(self, name: str) -> list[Block]:
        return [block for block in self.blocks if block.name == name]

    def rows(self, name: str) -> list[list[str]]:
        return [row for block in self.named(name) for row in block.rows()]

    @cached_property
    def options(self) -> dict[str, list[str]]:
        return {row[0].upper(): row[1:] for row in self.rows("OPTIONS")}

    def option(self, name: str, default: str = "") -> str:
        """Give the first word after an option, in capitals."""
        return (self.options.get(name) or [default])[0].upper()

    @property
    def dimensions(self) -> dict[str, int]:
        return {row[0].upper(): int(row[1]) for row in self.rows("DIMENSIONS")}

    def linked(self, name: str) -> list[InputFile]:
        """List the files that options such as `TS6 FILEIN rates.ts` name."""
        rows = (row for row in self.rows("OPTIONS") if row[0].upper() == name)
        return [InputFile(locate(self.folder, row[2]), self.folder) for row in rows]

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Turn a missing or malformed value into a message that names this file."""
        try:
            yield
        except (ValueError, LookupError, StopIteration, OSError) as error:
            said = f"{error} is missing" if isinstance(error, KeyError) else error
            detail = "it ends too soon" if isinstance(error, IndexError | StopIteration) else said
            raise ModelInputError(f"cannot read {self.path} ({detail})") from None

    def rewrite(self, name: str, lines: Iterable[str]) -> None:
        """Give a block other lines. Use this only on a copy."""
        blocks = [(b.heading, lines if b.name == name else [b.text]) for b in self.blocks]
        write(self.path, *blocks)
