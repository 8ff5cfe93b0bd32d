"""The exports that users bring. What is known of each stands in layouts.toml."""

import functools
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from plumewise.files.headers import bare_name, name_and_unit


@dataclass(frozen=True)
class Layout:
    name: str = ""
    known_by: list[list[str]] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    units: dict[str, list[str]] = field(default_factory=dict)
    harmless: str = ""
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    samples: dict[str, Any] = field(default_factory=dict)

    def places(self, header: list[str], role: str, result: str = "") -> list[int]:
        """The places of the columns that have a role, best first."""
        return places_of(header, self.columns.get(role, []), result)

    def unit_places(self, header: list[str], measured: str) -> list[int]:
        """The places of the columns that may hold the unit of the column `measured`."""
        wanted = next((v for k, v in self.units.items() if bare_name(k) == bare_name(measured)), [])
        return places_of(header, wanted)

    def is_harmless(self, header: str) -> bool:
        return matches(self.harmless, bare_name(header))


def layout_of(header: list[str], result: str = "") -> Layout:
    """The layout that a header shows, or an empty one. `result` is the header of the results."""
    for layout in _layouts():
        if any(all(places_of(header, [each], result) for each in sign) for sign in layout.known_by):
            return layout
    return Layout()


def places_of(header: list[str], wanted: list[str], result: str = "") -> list[int]:
    found: list[int] = []
    for each in wanted:
        name = bare_name(each.format(result=name_and_unit(result)[0] or "?"))
        if "{" not in each or result:
            found += [at for at, cell in enumerate(header) if name in _names(cell)]
    return found


def matches(pattern: str, text: str) -> bool:
    """Whether a pattern of layouts.toml or codes.toml matches the whole text."""
    return bool(re.fullmatch(pattern.replace("\n", ""), text))


@functools.cache
def data_file(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


@functools.lru_cache(4096)
def _names(header: str) -> tuple[str, str]:
    return bare_name(header), name_and_unit(header)[0]


@functools.cache
def _layouts() -> list[Layout]:
    return [Layout(name, **facts) for name, facts in data_file("layouts.toml").items()]
