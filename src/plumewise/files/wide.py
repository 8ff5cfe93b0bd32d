"""A table with a column for each analyte: which of its other columns go with which analyte."""

import re

from plumewise.files import delimited
from plumewise.files.codes import is_yes_or_no
from plumewise.files.finding import Found
from plumewise.files.headers import (
    is_part_of_a_name,
    label_and_unit,
    name_and_unit,
    plain_roles,
    words_of,
)

A_RESULT = re.compile(r"(?i)(nd ?)?[<>≤≥(]?=? ?[+-]?[.,]?\d[\d.,e+-]*\)? ?[a-z]{0,3}[+-]?")
OF_A_RESULT = {"flag", "detected", "censored", "limit", "limit_unit", "unit", "fraction", "basis"}
NO_NUMBER = re.compile(r"(?i)nd|n\.d\.|bdl|ns|na|-+")


def analyte_of(header: str) -> str:
    label, unit = label_and_unit(header)
    return header if is_part_of_a_name(unit) else label


def owners(found: Found, chosen: int, free: set[int]) -> tuple[set[int], dict[int, str]]:
    """The columns of other analytes, and the name that each of the chosen analyte's is read by.

    `TCE qual` goes with `TCE`, and is read as `qual`. A column with no header, or with one that
    recurs, goes with the results to its left.
    """
    header = found.header
    analytes = [at for at in sorted(free) if _holds_other_results(found, at, chosen)] + [chosen]
    analytes.sort(key=lambda place: -len(name_and_unit(header[place])[0]))
    others, own = set(), {}
    for place in free:
        owner, rest = _owner(header, place, analytes)
        if owner == chosen and plain_roles(rest) & OF_A_RESULT:
            own[place] = rest
        elif owner not in (None, chosen) or (place in analytes and _has_signs(found.cells[place])):
            others.add(place)
    return others, own


def _owner(header: list[str], place: int, analytes: list[int]) -> tuple[int | None, str]:
    """The place of the results that a column goes with, and the rest of its name."""
    if header.count(header[place]) > 1 or header[place].startswith("unnamed"):
        return max((at for at in analytes if at < place), default=None), ""
    for at in analytes if not plain_roles(name_and_unit(header[place])[0]) else ():
        if rest := _rest_of(header[place], header[at]):
            return at, rest
    return None, ""


def _has_signs(cells: list[str]) -> bool:
    return not all(delimited.PLAIN.fullmatch(cell) for cell in set(cells) if cell)


def _holds_other_results(found: Found, place: int, chosen: int) -> bool:
    cells = found.cells[place]
    if plain_roles(name_and_unit(found.header[place])[0]) or is_yes_or_no(cells):
        return False
    filled = set(cells) - {""}
    numbers = set(filter(A_RESULT.fullmatch, filled))
    words = {cell for cell in filled - numbers if not NO_NUMBER.fullmatch(cell)}
    if not numbers:
        return all(cells) and not words  # It was never detected.
    if len(words) >= len(numbers):
        return False
    return not repeats_results(cells, found.cells[chosen])


def repeats_results(cells: list[str], results: list[str]) -> bool:
    """Whether a column is the results once more, as text that may have signs which they lack."""
    pairs = {pair for pair in zip(cells, results) if delimited.PLAIN.fullmatch(pair[0])}
    return bool(pairs) and all(delimited.number(own, ".") == float(cell) for cell, own in pairs)


def _rest_of(header: str, analyte: str) -> str:
    """What a header holds before or after an analyte's name, or nothing if it lacks that name."""
    name, prefix = name_and_unit(header)[0], name_and_unit(analyte)[0]
    rest = name.removeprefix(prefix) if name.startswith(prefix) else name.removesuffix(prefix)
    as_words = f" {words_of(label_and_unit(analyte)[0])} " in f" {words_of(header)} "
    return rest if rest != name and (as_words or plain_roles(rest) & OF_A_RESULT) else ""
