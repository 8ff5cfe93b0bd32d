"""Giving a table's columns their roles: as the study says, as its layout has them, or by name."""

import re
from collections import Counter
from pathlib import Path

from plumewise.errors import StudyError
from plumewise.files import delimited, wide
from plumewise.files.codes import CODED, is_yes_or_no
from plumewise.files.finding import Found, find_table
from plumewise.files.headers import columns_named, columns_spelt, name_and_unit
from plumewise.files.layouts import Layout, layout_of
from plumewise.files.sections import TableSection
from plumewise.files.tables import Table

KINDS = ("matrix", "fraction", "basis", "aquifer")
REPEATABLE = (*CODED, *KINDS)  # Every column of such a role counts.
# Where one of these is needed and is in doubt, its absence is refused then.
ASKED_FOR_LATER = ("well", "date", "z", "layer", "screen_top", "screen_bottom", "datum")
MEASURED = ("concentration", "head", "k")
NUMERIC_ROLES = (*MEASURED, "x", "y", "z", "time", "limit", "screen_top", "screen_bottom")
TOTALS = re.compile(r"(?i)((grand |sub)?totals?|sum):?")
UNIT_OF = {"concentration": "unit", "head": "unit", "limit": "limit_unit"}


def read_table(
    folder: Path, section: TableSection, required: list[str], optional: list[str]
) -> Table:
    return with_roles(find_table(folder, section, required, optional), section, required, optional)


def with_roles(
    found: Found, section: TableSection, required: list[str], optional: list[str]
) -> Table:
    """The last required role is what the table is about."""
    roles = Roles(found, section, required + optional)
    for role, header in section.columns.items():
        roles.take(role, columns_named(roles.labels, header) or columns_named(found.header, header))
        roles.require(role)
    roles.find(required[-1])
    roles.require(required[-1])
    if required[-1] in MEASURED:
        roles.keep_to(required[-1])
    # A flag's spellings are the loosest, so it comes last.
    for role in sorted(required[:-1] + optional, key=lambda role: role == "flag"):
        roles.find(role)
    for role in required:
        roles.require(role)
    for header in section.codes:
        roles.take_codes(header)
    table = roles.table()
    return table.without(map(TOTALS.fullmatch, table.cells("well")), "of totals")


class Roles:
    """Which column has which role, while that is being settled."""

    def __init__(self, found: Found, section: TableSection, allowed: list[str]) -> None:
        self.found = found
        self.section = section
        self.allowed = allowed
        self.layout: Layout = layout_of(found.header)
        self.names = [name_and_unit(cell)[0] for cell in found.header]
        counts = Counter(found.header)
        self.labels = [
            cell if counts[cell] == 1 else f"{cell} {number}"
            for number, cell in enumerate(found.header, 1)
        ]
        self.places: dict[str, int] = {}  # A role's second column is under "flag 2", and so on.
        self.set_aside = {place for each in section.ignore for place in self._named(each, "ignore")}
        self.result = ""
        self.analyte = ""

    def take(self, role: str, places: list[int]) -> None:
        if len(places) > 1 and role not in REPEATABLE:
            if role in ASKED_FOR_LATER and role not in self.section.columns:
                return
            raise self._fault(role, "more than one")
        for place in places:
            count = sum(key.split()[0] == role for key in self.places)
            self.places[f"{role} {count + 1}" if count else role] = place

    def require(self, role: str) -> None:
        if role not in self.places:
            raise self._fault(role, "no")

    def find(self, role: str) -> None:
        known_as = "concentration" if role == "head" else role
        known = self._free(self.layout.places(self.found.header, known_as, self.result))
        if role in REPEATABLE:
            self.take(role, known)
            for places in columns_spelt(self.names, role):
                self.take(role, [at for at in self._free(places) if self._may_be(role, at)])
        elif role not in self.places:
            filled = [place for place in known if any(self.found.cells[place])]
            spelt = (self._free(places) for places in columns_spelt(self.names, role))
            self.take(role, (filled or known)[:1] or next(filter(None, spelt), []))
        self._find_unit_of(role)

    def keep_to(self, role: str) -> None:
        """In a table with a column for each thing measured, set aside those of the others."""
        place = self.places[role]
        self.result = self.found.header[place]
        self.layout = layout_of(self.found.header, self.result)
        if "analyte" in self.allowed:
            self.find("analyte")
        has_usual_name = columns_spelt([self.names[place]], "concentration")
        if has_usual_name or "analyte" in self.places or self.layout.columns.get("concentration"):
            return
        self.analyte = wide.analyte_of(self.result)
        others, own = wide.owners(self.found, place, set(self._free(range(len(self.names)))))
        self.set_aside |= others
        self.names = [own.get(at, name) for at, name in enumerate(self.names)]

    def take_codes(self, header: str) -> None:
        self.take("flag", self._free(self._named(header, "codes")))

    def table(self) -> Table:
        found = self.found
        places = dict(sorted(self.places.items(), key=lambda item: item[1]))
        columns = {role: found.cells[place] for role, place in places.items()}
        numeric = {cell for role in NUMERIC_ROLES for cell in _typed(columns.get(role, []))}
        try:
            mark = delimited.decimal_mark(
                sorted(map(delimited.bare, numeric)), found.sheet.separator
            )
        except StudyError as error:
            raise StudyError(f"{found.name}: {error}") from None
        rest = [place for place in range(len(self.labels)) if place not in places.values()]
        harmless = {
            self.labels[place]
            for place in rest
            if place in self.set_aside or self.layout.is_harmless(found.header[place])
        }
        return Table(
            name=found.name,
            section=self.section,
            layout=self.layout,
            lines=found.lines,
            columns=columns,
            headers={role: self.labels[place] for role, place in places.items()},
            unused={self.labels[place]: found.cells[place] for place in rest},
            harmless=frozenset(harmless),
            mark=mark,
            serial_zero=found.sheet.serial_zero,
            remarks=found.remarks,
            analyte=self.analyte,
            notes=list(found.notes),
        )

    def _find_unit_of(self, role: str) -> None:
        """One column may hold the unit of both the result and its limit."""
        unit = UNIT_OF.get(role)
        if role in self.places and unit in self.allowed and unit not in self.places:
            known = self.layout.unit_places(self.found.header, self.found.header[self.places[role]])
            self.take(str(unit), [place for place in known if place not in self.set_aside][:1])

    def _may_be(self, role: str, place: int) -> bool:
        """Y and N under a header such as `Outlier flag` are no qualifiers."""
        plainly_a_flag = re.fullmatch("flags?", self.names[place])
        return role != "flag" or bool(plainly_a_flag) or not is_yes_or_no(self.found.cells[place])

    def _free(self, places: list[int] | range) -> list[int]:
        return [at for at in places if at not in self.set_aside and at not in self.places.values()]

    def _named(self, header: str, key: str) -> list[int]:
        places = columns_named(self.labels, header) or columns_named(self.found.header, header)
        if not places:
            raise StudyError(f"{self.found.name} has no column {header!r}: correct `{key}`")
        return places

    def _fault(self, role: str, how_many: str) -> StudyError:
        wanted = self.section.columns.get(role, role)
        return StudyError(
            f"{self.found.name}, line {self.found.header_line}: {how_many} column for {wanted!r} "
            f"among {', '.join(self.labels)[:200]}: rename one, or name it in the study with "
            f"`columns: {{{role}: HEADER}}`"
        )


def _typed(cells: list[str]) -> list[str]:
    return [cell for cell in cells if not isinstance(cell, delimited.Stored)]
