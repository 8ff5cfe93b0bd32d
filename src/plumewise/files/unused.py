"""Failing closed: a column that could change what a result means must be used or dismissed.

Three rules cover any table. No unused column may hold signs or a two-valued flag that the columns
in use lack. The rows may not be of several kinds. No unused column may part each visit's results.
Units have their rule in `Table.measure`.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plumewise.errors import StudyError
from plumewise.files import amounts, codes, delimited, wide
from plumewise.files.codes import plainly
from plumewise.files.headers import name_and_unit, plain_roles, words_of
from plumewise.files.tables import Table, quoted

# Initials and names of places can look like any code.
ORDINARY = re.compile(
    r"\b(sampler|by|initials?|technician|tech|analyst|collector|staff|crew|personnel|person"
    r"|operator|state|country|county|dilution|dil|df|dup(licate)?|rep(licate)?|round|event)\b"
    r"|\bbatch\b|^lab(oratory)?( name)?$"
)
LIKE_A_FLAG = re.compile(
    r"\b(flags?|qual(ifier)?s?|(non)?detect(ed|s)?|cen(sor(ed|ing)?|s)|nd|modifier|valid|reject(ed)?"
    r"|exclude|outlier|qa ?qc|qc|qa|(result|value) (status|type)|(sample|samp) (type|kind|class))\b"
)
LIKE_A_RESULT = re.compile(r"\b(result|report(ed)?|text|value|conc|concentration|raw|original)\b")
UNUSABLE = re.compile(
    r"(\S+ ){0,2}\S*(blank|spike|rinsate)( \S+)?|.*[-_ ](msd?|[tfe]b)|(msd?|lcs|[tfem]b)[-_ ]?\d+"
    r"|reject(ed)?|invalid|do not use|omit|exclude"
)
A_BOUND = re.compile(r"(nd ?)?[<>≤≥]=? ?[\w.,]*|[\d.,]+ ?uj?")
IN_WORDS = re.compile(r"not detected|non-?detect|below (the )?\w+ limit")
VISIT = ("well", "x", "y", "time", "date")


class Kind(NamedTuple):
    plural: str
    header: str  # a pattern for a word of the header
    value: str  # a pattern for a cell that gives the column away

    def gives_away(self, value: str) -> bool:
        return bool(re.fullmatch(self.value, value))


KINDS = {
    "fraction": Kind(
        "fractions",
        "fraction|filt(er|ered|ration)",
        r"(\w+ )?\(?(dissolved|diss\.?|(un)?filtered|total recoverable)\)?( \w+)?",
    ),
    "basis": Kind("bases", "speciation", rf"(\w+/\w+ )?as ({amounts.SPECIES}|nitrogen|nitrate)"),
    "matrix": Kind(
        "media",
        "matrix",
        "surface ?water|(river|stream|lake|pond|seep)(/\\w+)?|soil( gas| vapou?r)?|sediment"
        "|leachate|effluent|wastewater|[ld]?napl",
    ),
    "aquifer": Kind(
        "aquifers",
        r"aquifer|formation|(geolog|hydro|strat|screen)\w* (unit|zone)",
        r"(shallow|deep|upper|lower|intermediate|perched|bedrock|overburden)( \w+)?|.* aquifer",
    ),
    "vertical datum": Kind("datums", "vertical datum", r"n[ag]vd ?\d+"),
}
# Values that give a column away only together.
TOGETHER = {
    "fraction": [{"d", "t"}, {"f", "u"}],
    "basis": [{"n", "no3"}, {"n", "nh4"}, {"p", "po4"}],
    "aquifer": [{"s", "d"}, {"s", "i", "d"}],
}


def check_flags(table: Table, below: np.ndarray, above: np.ndarray) -> None:
    """`below` and `above` are the rows that are already read as censored."""
    for header, cells in table.doubtful().items():
        signs = _signs(table, header, cells)
        for sign, read, holds in (
            (codes.BELOW, below, "non-detect flags"),
            (codes.ABOVE, above, "results above a range"),
        ):
            if any(signs.get(cell) == sign for cell in set(itertools.compress(cells, ~read))):
                raise table.unclaimed(header, holds, f"columns: {{flag: {quoted(header)}}}")
    for header, cells in _doubtful(table):
        values = {plainly(cell): cell for cell in set(cells)}
        if len(values) == 1 or _only_repeats(cells, below | above):
            continue
        if unusable := _unusable(table, set(values)):
            holds = "quality controls or rejected results"
            meanings = [f"{quoted(values[value])}: {codes.LEAVE_OUT}" for value in unusable[:8]]
            meanings.append(f"otherwise: {codes.KEEP}")
        elif _is_a_flag(header, set(values)):
            holds = "flags, whose MEANING may be keep, below (a non-detect), above or leave_out"
            meanings = [f"{quoted(cell)}: MEANING" for cell in sorted(values.values())[:8]]
        else:
            continue
        use = f"codes: {{{quoted(header)}: {{{', '.join(meanings)}}}}}"
        raise table.unclaimed(header, holds, use)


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
        words = words_of(header)
        is_numbered = re.search(rf"\b({kind.header})( no| id| code| number)?$", words)
        is_named = re.search(rf"\b({kind.header})\b", words) and _has_words(values)
        by_value = values in TOGETHER.get(role, []) or any(map(kind.gives_away, values))
        if is_numbered or is_named or by_value:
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


def _signs(table: Table, header: str, cells: list[str]) -> dict[str, str | None]:
    """What each distinct cell of an unused column would say of its row's result."""
    words, distinct = words_of(header), set(cells)
    results = table.cells("concentration")
    has_numbers = any(map(delimited.PLAIN.fullmatch, distinct))
    if has_numbers and not (LIKE_A_RESULT.search(words) or wide.repeats_results(cells, results)):
        distinct = {cell for cell in distinct if not re.search(r"\d", cell)}  # Such as a turbidity.
    may_be_initials = ORDINARY.search(words)

    def sign(value: str) -> str | None:
        if A_BOUND.fullmatch(value):
            return codes.ABOVE if value[0] in ">≥" else codes.BELOW
        if may_be_initials or value[:1].isdigit():
            return None
        return codes.BELOW if IN_WORDS.search(value) else codes.usual_meaning("flag", value, table)

    return {cell: sign(plainly(cell)) for cell in distinct}


def _only_repeats(cells: list[str], censored: np.ndarray) -> bool:
    """Whether a column of two values marks just the rows that are known to be censored."""
    return len(set(cells)) == len(set(zip(cells, censored))) == len(set(censored)) == 2


def _unusable(table: Table, values: set[str]) -> list[str]:
    """The values that mark a blank, a spike or a rejected result."""
    found = set(filter(UNUSABLE.fullmatch, values))
    # A short code such as MS counts only beside that of an ordinary sample.
    short = (value for value in values if len(value) < 16)
    meanings = {value: codes.usual_meaning("sample_type", value, table) for value in short}
    if "" in values or codes.KEEP in meanings.values():
        found |= {value for value, meaning in meanings.items() if meaning == codes.LEAVE_OUT}
    return sorted(found)


def _is_a_flag(header: str, values: set[str]) -> bool:
    if "limit" in plain_roles(name_and_unit(header)[0]):
        return False
    is_code = values <= {"", "-1", "0", "1", "2"} or _has_words(values)
    by_header = is_code and LIKE_A_FLAG.search(words_of(header))
    return bool(by_header) or codes.is_yes_or_no(values) or values - {""} == {"d", "n"}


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
