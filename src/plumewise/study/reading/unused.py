"""Failing closed: a column that could change what a result means must be used or dismissed.

Three rules cover any table. No unused column may hold signs or a two-valued flag that the columns
in use lack. The rows may not be of several kinds. No unused column may part each visit's results.
Units have their rule in `Table.measure`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plumewise.errors import StudyError
from plumewise.study.reading import amounts, codes, delimited
from plumewise.study.reading.codes import plainly
from plumewise.study.reading.headers import name_and_unit, plain_roles, words_of
from plumewise.study.reading.tables import Table, quoted

# Initials and names of places can look like any code.
ORDINARY = re.compile(
    r"\b(sampler|by|initials?|technician|tech|analyst|collector|staff|crew|personnel|person"
    r"|operator|state|country|county|dilution|dil|df|dup(licate)?|rep(licate)?|round|event)\b"
    r"|^lab(oratory)?( name| code)?$"
)
LIKE_A_FLAG = re.compile(
    r"\b(flags?|qual(ifier)?s?|(non)?detect(ed|s)?|cen(sor(ed|ing)?|s)|nd|modifier|valid|reject(ed)?"
    r"|exclude|outlier|qa ?qc|qc|qa|(result|value) (status|type)|(sample|samp) (type|kind|class))\b"
)
A_CONTROL = re.compile(
    r"(\S+ ){0,2}\S*(blank|spike|rinsate)( \S+)?|.*[-_ ](msd?|[tfe]b)|(msd?|lcs|[tfem]b)[-_ ]?\d*"
)
A_BOUND = re.compile(r"(nd ?)?[<>≤≥]=? ?[\d.,]+|[\d.,]+ ?uj?")
VISIT = ("well", "x", "y", "time", "date")


class Kind(NamedTuple):
    plural: str
    header: str  # a pattern for a word of the header
    value: str  # a pattern for a cell that gives the column away


KINDS = {
    "fraction": Kind(
        "fractions",
        "fraction|filt(er|ered|ration)",
        r"(\w+ )?\(?(dissolved|diss|(un)?filtered|total recoverable)\)?( \w+)?",
    ),
    "basis": Kind("bases", "speciation", rf"(\w+/\w+ )?as ({amounts.SPECIES}|nitrogen|nitrate)"),
    "matrix": Kind(
        "media",
        "matrix",
        "surface ?water|(river|stream|lake|pond|seep|spring)(/\\w+)?|soil( gas| vapou?r)?|sediment"
        "|leachate|effluent|wastewater|[ld]?napl",
    ),
    "aquifer": Kind(
        "aquifers",
        "aquifer",
        r"(shallow|deep|upper|lower|intermediate|perched|bedrock|overburden)( \w+)?|.* aquifer",
    ),
    "vertical datum": Kind("datums", "vertical datum", r"n[ag]vd ?\d+"),
}
# Letters that give a column away only together.
INITIALS = {"fraction": [{"d", "t"}, {"f", "u"}], "aquifer": [{"s", "d"}, {"s", "i", "d"}]}


def check_flags(table: Table, below: np.ndarray, above: np.ndarray) -> None:
    """`below` and `above` are the rows that are already read as censored."""
    for header, cells in _doubtful(table):
        values = {cell: plainly(cell) for cell in set(cells)}
        signs = {cell: _sign(value, table) for cell, value in values.items()}
        for sign, read in ((codes.BELOW, below), (codes.ABOVE, above)):
            if sign in signs.values() and any(
                signs[c] == sign for c in np.array(cells, object)[~read]
            ):
                holds = "non-detect flags" if sign == codes.BELOW else "results above a range"
                raise table.unclaimed(header, holds, f"columns: {{flag: {quoted(header)}}}")
        distinct = set(values.values())
        if len(distinct) == 1 or _only_repeats(cells, below | above):
            continue
        if holds := _kind_of_codes(header, distinct):
            example = f"{quoted(min(filter(values.get, values)))}: {codes.LEAVE_OUT}"
            meanings = f"codes: {{{quoted(header)}: {{{example}, otherwise: {codes.KEEP}}}}}"
            raise table.unclaimed(header, f"{holds} ({_listed(cells)})", meanings)


def check_one_kind(table: Table, roles: tuple[str, ...]) -> None:
    """Rows of several fractions, say, are no repeats of each other, unless `where` lists them."""
    for role in roles:
        for header, cells in columns_of_kind(table, role):
            spellings = {cell: plainly(cell) for cell in set(cells)}
            kinds = {_kind(table, role, value) for value in spellings.values()}
            if len(kinds) > 1 and not table.is_in_where(header):
                raise StudyError(
                    f"{table.name} has rows of the {KINDS[role].plural} {_listed(cells)} under "
                    f"{header!r}. Choose with `where: {{{quoted(header)}: "
                    f"{quoted(min(filter(spellings.get, spellings)))}}}` beside the table's name "
                    f"or, if they may count alike, add `ignore: [{quoted(header)}]`"
                )


def columns_of_kind(table: Table, role: str) -> Iterator[tuple[str, list[str]]]:
    """The columns that have this role, and the unused ones that seem to."""
    for key, header in table.headers.items():
        if key.split()[0] == role:
            yield header, table.columns[key]
    kind = KINDS[role]
    for header, cells in _doubtful(table):
        values = set(map(plainly, set(cells))) - {""}
        by_header = re.search(rf"\b({kind.header})\b", words_of(header)) and _has_words(values)
        if (
            by_header
            or values in INITIALS.get(role, [])
            or any(map(re.compile(kind.value).fullmatch, values))
        ):
            yield header, cells


def check_visits_are_whole(table: Table) -> None:
    """A column whose few values recur at most visits of a well tells apart different things."""
    visits = list(zip(*map(table.cells, VISIT)))
    count = len(set(visits))
    for header, cells in _doubtful(table) if len(visits) > 1.5 * count else ():
        values = set(cells)
        parts = len(set(zip(visits, cells))) / count
        if parts <= 1.5 or len(values) > 2 * parts or table.is_in_where(header):
            continue
        named = all(re.search(r"[^\W\d_]{2}", value) and not value[0].isdigit() for value in values)
        repeats = all(codes.usual_meaning("sample_type", plainly(v), table) for v in values)
        if named and not repeats:
            use = f"where: {{{quoted(header)}: {quoted(min(values))}}}"
            holds = f"several analytes or kinds of result ({_listed(cells)})"
            raise table.unclaimed(header, holds, use)


def _doubtful(table: Table) -> Iterator[tuple[str, list[str]]]:
    for header, cells in table.doubtful().items():
        if not ORDINARY.search(words_of(header)):
            yield header, cells


def _sign(value: str, table: Table) -> str | None:
    if A_BOUND.fullmatch(value):
        return codes.ABOVE if value[0] in ">≥" else codes.BELOW
    return None if value[:1].isdigit() else codes.usual_meaning("flag", value, table)


def _only_repeats(cells: list[str], censored: np.ndarray) -> bool:
    """Whether a column of two values marks just the rows that are known to be censored."""
    return len(set(cells)) == len(set(zip(cells, censored))) == len(set(censored)) == 2


def _kind_of_codes(header: str, values: set[str]) -> str:
    if "limit" in plain_roles(name_and_unit(header)[0]):
        return ""
    if (len(values) == 2 and codes.is_yes_or_no(values)) or (
        {"y", "n"} <= values and len(values) < 4
    ):
        return "a flag with two values"
    if any(map(A_CONTROL.fullmatch, values)):
        return "quality controls"
    if values & {"rejected", "reject", "invalid", "do not use", "omit", "exclude"}:
        return "rejected results"
    is_small_code = values <= {"", "-1", "0", "1", "2"}
    is_code = is_small_code or _has_words(values)
    return "flags" if LIKE_A_FLAG.search(words_of(header)) and is_code else ""


def _has_words(values: set[str]) -> bool:
    """Whether a column holds more than numbers, dates and limits."""
    return any(value and not delimited.bare(value)[:1].isdigit() for value in values)


def _kind(table: Table, role: str, value: str) -> str:
    if role == "basis":
        return amounts.species(value)
    return codes.usual_meaning(role, value, table) or value


def _listed(cells: list[str]) -> str:
    values = sorted({cell or '""' for cell in set(cells)})
    return ", ".join(value[:30] for value in values[:8]) + " and more" * (len(values) > 8)
