"""What flags and codes say of each row. The usual ones stand in codes.toml."""

import re
from collections.abc import Iterable

import numpy as np

from plumewise.files.layouts import data_file, matches
from plumewise.files.tables import Table, quoted

KEEP, BELOW, ABOVE, LEAVE_OUT = "keep", "below", "above", "leave_out"
# The roles whose columns hold codes, with what is said of the rows that they leave out.
CODED = {
    "reportable": "not reportable",
    "sample_type": "of quality controls",
    "flag": "flagged as unusable",
    "detected": "",
    "censored": "",
}
NOTHING = re.compile(r"-*|n/?a|nan|null|none")
YES_OR_NO = re.compile(
    r"[ynx*tf✓+]|yes|no|true|false|-?[01](\.0)?|ja|nein|oui|non|pos(itive)?|neg(ative)?"
    r"|present|absent|pass|fail"
)
AMBIGUOUS_LETTERS = {"bd"}  # B and D, or "below detection".


def plainly(cell: str) -> str:
    """A code in lower case, or nothing for a mark that stands for an empty cell."""
    cell = " ".join(cell.casefold().split())
    return "" if NOTHING.fullmatch(cell) else cell


def is_yes_or_no(cells: Iterable[str]) -> bool:
    values = {plainly(cell) for cell in set(cells)} - {""}
    return 0 < len(values) <= 2 and all(map(YES_OR_NO.fullmatch, values))


def usual_meaning(role: str, code: str, table: Table) -> str | None:
    """What the table's layout, or else any table, means by a code in plain form."""
    for known in (table.layout.codes, data_file("codes.toml")):
        for meaning, pattern in known.get(role, {}).items():
            if matches(pattern, code):
                return meaning
    return None


def stated_codes(table: Table, key: str) -> dict[str, str]:
    """What the study's `codes` say of a column."""
    stated = table.section.codes.items()
    named = (codes for header, codes in stated if table.is_called(table.headers[key], header))
    return {plainly(code): meaning for codes in named for code, meaning in codes.items()}


def without_left_out(table: Table) -> Table:
    """Leave out the rows whose codes say so. The codes of the other rows must all be known."""
    for key in table.headers:
        role = key.split()[0]
        if role in CODED or stated_codes(table, key):
            meanings = _meanings(table, key, table.columns[key])
            unwanted = (LEAVE_OUT in (meanings[cell] or ()) for cell in table.columns[key])
            table = table.without(unwanted, CODED.get(role) or "that `codes` leaves out")
    return table


def censoring(table: Table, after_numbers: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that codes put below and above their values. `after_numbers` is as in `120 J`."""
    below, above = np.zeros((2, len(table.lines)), bool)
    columns = [(key, table.columns[key]) for key in table.headers if key.split()[0] in CODED]
    for key, cells in [*columns, *[("concentration", after_numbers)] * any(after_numbers)]:
        meanings = _meanings(table, key, cells)
        if unknown := [cell for cell, found in meanings.items() if found is None]:
            raise table.fault(cells.index(unknown[0]), _advice(table, key, unknown))
        below |= [BELOW in (meanings[cell] or ()) for cell in cells]
        above |= [ABOVE in (meanings[cell] or ()) for cell in cells]
    return below, above


def check_no_gap_is_a_non_detect(table: Table, exact: np.ndarray) -> None:
    """A column that marks detections alone may mean a non-detect by an empty cell."""
    for key in (key for key in table.headers if key.startswith("detected")):
        cells = table.columns[key]
        meanings = {usual_meaning("detected", plainly(cell), table) for cell in set(cells) if cell}
        if meanings == {KEEP} and "" not in stated_codes(table, key):
            for row in np.flatnonzero(exact & [not cell for cell in cells]):
                raise table.fault(row, _advice(table, key, [""]))


def flag_meanings(flags: str, table: Table, stated: dict[str, str]) -> set[str] | None:
    """The meanings of flags that a lab has joined, as in `U, B` or `JD`. None if one is unknown."""

    def meaning(code: str) -> str | None:
        return stated.get(code) or usual_meaning("flag", code, table)

    if whole := meaning(flags):
        return {whole}
    found: set[str | None] = set()
    for word in re.findall(r"[^\s,;/*|]+", flags):
        letters = {meaning(letter) for letter in re.findall(r"nd|j[+-]|.", word)}
        may_be_letters = word not in AMBIGUOUS_LETTERS and LEAVE_OUT not in letters
        found |= letters if may_be_letters and not meaning(word) else {meaning(word)}
    return None if None in found else {str(each) for each in found}


def _meanings(table: Table, key: str, cells: list[str]) -> dict[str, set[str] | None]:
    role, stated = key.split()[0], stated_codes(table, key)
    codes = {cell: plainly(cell) for cell in dict.fromkeys(cells)}
    present = set(codes.values())

    def meanings(code: str) -> set[str] | None:
        if code in stated or not code:
            return {stated.get(code, KEEP)}
        if role in ("flag", "concentration"):
            return flag_meanings(code, table, stated)
        if (
            role == "sample_type"
            and data_file("codes.toml")["leave_out_beside"].get(code) in present
        ):
            return {LEAVE_OUT}
        usual = usual_meaning(role, code, table) if role in CODED else None
        return {usual} if usual else None

    otherwise = {stated["otherwise"]} if "otherwise" in stated else None
    found = {cell: meanings(code) for cell, code in codes.items()}
    return {cell: otherwise if each is None else each for cell, each in found.items()}


def _advice(table: Table, key: str, unknown: list[str]) -> str:
    header, role = table.headers[key], key.split()[0]
    noun = "flag" if role in ("flag", "concentration") else "code"
    example = f"{quoted(header)}: {{{quoted(unknown[0])}: {KEEP}}}"
    others = f", nor are {', '.join(map(repr, unknown[1:9]))}" if unknown[1:] else ""
    dismissal = f", or dismiss the column with `ignore: [{quoted(header)}]`" * (role in CODED)
    return (
        f"the {noun} {unknown[0]!r} is not known under {header!r}{others}. Say whether it means "
        f"{KEEP}, {BELOW} (a non-detect), {ABOVE} or {LEAVE_OUT}, as in `codes: {{{example}}}` "
        f"beside the table's name{dismissal}"
    )
