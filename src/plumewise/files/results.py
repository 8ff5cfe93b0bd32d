"""A lab's results: which are usable, which are censored, and their values in the study's unit."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from plumewise.errors import StudyError
from plumewise.files import amounts, codes, delimited, unused
from plumewise.files.tables import NO_VALUE, Table, quoted
from plumewise.site.units import Units

TRAILING_FLAG = re.compile(r"(.*\d)\s*\(?([A-Za-z]{1,3}[+-]?)\)?")
MISSING_CODES = (-99, -999, -9999, -99999)


class Written(NamedTuple):
    """The parts of a result such as `<5` or `120 J`."""

    number: str  # empty where there is none
    sign: str  # <, > or empty
    flag: str  # after the number, or in place of one


def usable(table: Table) -> Table:
    """Leave out rejected results, quality controls, and rows that have no result."""
    table = codes.without_left_out(table)
    stated = codes.stated_codes(table, "concentration")
    written = _written(table)
    rejected = {
        flag
        for flag in {each.flag for each in written}
        if flag
        and codes.LEAVE_OUT in (codes.flag_meanings(codes.plainly(flag), table, stated) or ())
    }
    table = table.without((each.flag in rejected for each in written), codes.CODED["flag"])
    written = _written(table)
    below, above = _censoring(table, written)
    unused.check_flags(table, below, above)
    has_number = np.array([bool(each.number) for each in written])
    codes.check_no_gap_is_a_non_detect(table, has_number & ~(below | above))
    empty = ~(has_number | below | above)
    results, limits = table.columns["concentration"], table.cells("limit")
    for row in np.flatnonzero(empty):
        if not results[row] and re.search(r"\d", limits[row]):
            raise table.fault(
                row, "this row has a limit and no result: write ND for a non-detect, or NS for none"
            )
    return table.without(empty, "with no value")


def exact_rows(table: Table, name: str) -> Table:
    """Keep the usable rows of levels or of K, which cannot be censored."""
    table = codes.without_left_out(table).with_values(name)
    below, above = codes.censoring(table, [])
    for row in np.flatnonzero(below | above):
        raise table.fault(row, f"this {name} is flagged as a bound: give a value, or drop the row")
    unused.check_flags(table, below, above)
    return table


def concentrations(table: Table, units: Units) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each result, and whether it is below or above that value."""
    written, cells = _written(table), table.columns["concentration"]
    below, above = _censoring(table, written)
    _check_one_basis(table, units)
    numbers = table.values("concentration", [each.number or "0" for each in written])
    factors = _with_units_filled(table, written).measure("concentration", units.concentration)
    values = numbers * factors
    if "limit" in table.columns:
        # Some labs write 0, or half the limit, as a non-detect's result.
        unsigned = below & [not (each.sign and each.number) for each in written]
        needs_limit = unsigned | (above & (values <= 0))
        limits = _limits(table, needs_limit | (values < 0), factors, units)
        mirrored = np.isclose(values, -limits, rtol=1e-6, atol=0)[~below & (values < 0)]
        if mirrored.size and mirrored.all():
            row = np.flatnonzero(~below & (values < 0))[0]
            mend = "if it is a non-detect, write < in place of the minus"
            raise table.fault(row, f"{cells[row]} is minus its limit: {mend}")
        values = np.where(needs_limit, np.maximum(values, limits), values)
    for row in np.flatnonzero((below | above) & (values <= 0)):
        kind, example = ("non-detect", "<5") if below[row] else ("result over the range", ">50")
        raise table.fault(
            row,
            f"the {kind} {cells[row]!r} has no limit: write it as in {example}, or add a column "
            "`limit`",
        )
    coded = np.isin(numbers, MISSING_CODES) | (-values > values.max())
    for row in np.flatnonzero(coded & (values < 0)):
        raise table.fault(row, f"{cells[row]} looks like a code for a missing value: drop the row")
    return values, below, above


def _written(table: Table) -> list[Written]:
    stated = codes.stated_codes(table, "concentration")

    def parts(cell: str) -> Written:
        if isinstance(cell, delimited.Stored) or delimited.PLAIN.fullmatch(cell):
            is_code = cell in stated
            return Written("" if is_code or NO_VALUE.fullmatch(cell) else cell, "", cell * is_code)
        if NO_VALUE.fullmatch(cell) and cell.casefold() not in stated:
            return Written("", "", "")
        word = codes.plainly(cell)
        if word in stated or codes.usual_meaning("flag", word, table) not in (None, codes.KEEP):
            return Written("", "", cell)
        flagged = TRAILING_FLAG.fullmatch(cell)
        number, flag = flagged.groups() if flagged else (cell, "")
        sign = "<" if delimited.CENSORED.match(number) else ">" * (delimited.bare(number) != number)
        return Written(delimited.bare(number), sign, flag)

    return list(map(parts, table.columns["concentration"]))


def _censoring(table: Table, written: list[Written]) -> tuple[np.ndarray, np.ndarray]:
    below, above = codes.censoring(table, [each.flag for each in written])
    below |= [each.sign == "<" for each in written]
    above |= [each.sign == ">" for each in written]
    for row in np.flatnonzero(below & above):
        raise table.fault(row, "this result is marked as both below and above: correct one mark")
    return below, above


def _with_units_filled(table: Table, written: list[Written]) -> Table:
    """A row with no unit takes the one in its analyte's name or, with no number, its limit's."""
    in_names = {name: amounts.IN_TEXT.search(name) for name in set(table.cells("analyte"))}
    filled = []
    for each, unit, name, of_limit in zip(
        written, *map(table.cells, ("unit", "analyte", "limit_unit"))
    ):
        in_name = in_names[name]
        unit = "" if NO_VALUE.fullmatch(unit) else unit
        borrowed = of_limit if "unit" in table.columns and not each.number else ""
        filled.append(unit or (in_name[0].rstrip(")") if in_name else borrowed))
    return replace(table, columns=table.columns | {"unit": filled})


def _limits(table: Table, needed: np.ndarray, factors: np.ndarray, units: Units) -> np.ndarray:
    """The limits that are needed, in the study's unit. `factors` are those of the results."""
    cells = [
        delimited.bare(cell) if wanted and not NO_VALUE.fullmatch(cell) else "0"
        for cell, wanted in zip(table.columns["limit"], needed)
    ]
    in_header = table.header_unit("limit")
    own = [
        (in_header if NO_VALUE.fullmatch(unit) else unit) if wanted else ""
        for unit, wanted in zip(table.cells("limit_unit"), needed)
    ]
    own_factors = table.factors("limit", own, units.concentration)
    return table.values("limit", cells) * np.where(np.array(own) != "", own_factors, factors)


def _check_one_basis(table: Table, units: Units) -> None:
    """Nitrate as N and as NO3 differ 4.4 times, wherever a table says which it holds."""
    columns = dict(unused.columns_of_kind(table, "basis"))
    named = amounts.basis_in_name(table.analyte) or _basis_of(table.header_unit("concentration"))
    named = named or _basis_of(table.section.unit or "")
    bases = set()
    for unit, *others in set(zip(table.cells("unit"), *columns.values())):
        said = {_basis_of(unit), named, *(amounts.species(codes.plainly(c)) for c in others)} - {""}
        bases |= said or ({""} if unit else set())
    header = table.headers.get("unit", "")
    if any(map(table.is_in_where, filter(None, [header, *columns]))):
        bases.discard("")  # The study has listed such rows, and so vouches for them.
    if len(bases) > 1:
        listed = " and ".join(
            f"as {basis}" if basis else "with no basis" for basis in sorted(bases)
        )
        raise StudyError(
            f"{table.name} has results {listed}: convert them to one basis, or choose with "
            f"`where: {{{quoted(header or 'HEADER')}: ...}}` beside the table's name"
        )
    for basis in bases - {""}:
        if units.basis not in ("", basis):
            raise StudyError(
                f"{table.name} has results as {basis}, and the study's unit is "
                f"{units.concentration}: give both one basis"
            )
        table.notes.append(f"results are as {basis}, and so is every concentration of the study")


def _basis_of(unit: str) -> str:
    amount = amounts.amount_per_volume(unit)
    return amount.basis if amount else ""
