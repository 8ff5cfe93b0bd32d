"""A table's x and y in the study's coordinates: their system, their datum and their unit."""

import re

import numpy as np

from plumewise.errors import StudyError
from plumewise.files import gis
from plumewise.files.codes import plainly
from plumewise.files.conversion import (
    INTERNATIONAL_FOOT,
    SURVEY_FOOT,
    factor,
    factor_if_any,
)
from plumewise.files.headers import name_and_unit, words_of
from plumewise.files.tables import Table, quoted

WGS84 = "EPSG:4326"
# The geographic system of each datum. Those within about 2 m of WGS 84 count as it.
DATUMS = {
    "wgs ?(19)?84|nad ?(19)?83|etrs ?(19)?89|gda ?(94|2020)|nzgd ?2000|rgf ?93|sirgas": WGS84,
    "nad ?(19)?27": "EPSG:4267",
    "ed ?(19)?50": "EPSG:4230",
    "osgb ?(19)?36": "EPSG:4277",
    "agd ?(19)?66": "EPSG:4202",
    "agd ?(19)?84": "EPSG:4203",
    "nzgd ?(19)?49": "EPSG:4272",
    "dhdn": "EPSG:4314",
}
AN_EPSG_CODE = re.compile(r"(?:epsg\W*)?(\d{4,5})")
# Under `Datum` may also stand a height, its datum, or in German a date.
NOT_HORIZONTAL = re.compile(r"[\d\W]*|\d.*|(m ?|ft ?)?(n[ag]vd.*|a?od|ahd|a?msl|asl|nap|nhn|toc)")
FOOT, SURVEY_FOOT_IN_METRES = 0.3048, 1200 / 3937
NEGLIGIBLE = 0.1  # metres


def coordinates(table: Table, length: str, crs: str | None) -> np.ndarray:
    """The place of each row, as (row, 2)."""
    if re.match(r"(.* )?lat(itude)?\b", words_of(table.headers["x"])):
        raise StudyError(f"{table.name}: x is {table.headers['x']!r}, but must be the longitude")
    places = np.c_[table.values("x"), table.values("y")]
    units = _stated_units(table)
    in_degrees = name_and_unit(table.headers["x"])[0].startswith("lon")
    systems = _systems(table, in_degrees, crs)
    for system in dict.fromkeys(systems):
        rows = np.array(systems) == system
        if system and crs is None:
            raise StudyError(f"{table.name} is in {system}: give the study a projected `crs`")
        if not system or gis.metres_in_unit(system):
            _check_not_degrees(table, places[rows], units, system or crs)
            places[rows] *= [_scale(table, places, unit, system or crs, length) for unit in units]
        if system and crs:
            table.notes.append(f"places converted from {system}")
            places[rows] = gis.transformed(places[rows], system, crs)
    return places


def _stated_units(table: Table) -> list[str]:
    """The unit of x and of y, or nothing where the table names none."""
    in_column = sorted({cell.lower() for cell in table.cells("coordinate_unit")} - {""})
    if len(in_column) > 1 and len({factor(unit, "m") for unit in in_column}) > 1:
        raise StudyError(f"{table.name} has coordinates in {' and '.join(in_column)}: use one")
    stated = table.section.coordinate_unit
    return [stated or table.header_unit(axis) or "".join(in_column[:1]) for axis in "xy"]


def _systems(table: Table, in_degrees: bool, crs: str | None) -> list[str]:
    """Each row's coordinate system, or nothing where it is the study's."""
    named = _named_systems(table, in_degrees)
    distinct = set(named) - {""}
    if len(distinct) == 1:
        named = [*distinct] * len(named)
    elif distinct and "" in named:
        raise table.fault(named.index(""), "this row has no datum, and others do: fill it in")
    stated = table.section.crs
    if in_degrees and not stated:  # A projected system is that of other columns.
        return [each if each and not gis.metres_in_unit(each) else WGS84 for each in named]
    if crs is None and not stated and len(distinct) < 2:
        return [""] * len(named)
    systems = {}
    for each in dict.fromkeys(named):
        is_projected = bool(each and gis.metres_in_unit(each))
        systems[each] = stated or (each if is_projected else "")
        assumed = systems[each] or crs
        if each and (not assumed or _datum_of_system(each) != _datum_of_system(assumed)):
            raise table.fault(
                named.index(each),
                f"the table puts this place on the datum of {each}, which {assumed or 'others'} "
                "would move: give the table's own system with `crs:` beside its name",
            )
    return [systems[each] for each in named]


def _named_systems(table: Table, in_degrees: bool) -> list[str]:
    """The system or datum that the table names for each row, in a column, a header or a title."""
    for header, cells in table.doubtful().items() if "datum" not in table.columns else ():
        if {_datum_in(cell) for cell in set(cells) if len(cell) < 40} - {"", WGS84}:
            raise table.unclaimed(header, "datums", f"columns: {{datum: {quoted(header)}}}")
    everywhere = _datum_in(table.headers["x"]) or _datum_in(table.remarks)
    cells, systems = table.cells("datum"), {}
    for cell in dict.fromkeys(cells):
        text = plainly(cell)
        systems[cell] = (
            _epsg_code(text, table.headers.get("datum", "")) or _datum_in(text) or everywhere
        )
        unknown = not systems[cell] and not NOT_HORIZONTAL.fullmatch(text)
        if unknown and in_degrees and not table.section.crs:
            raise table.fault(
                cells.index(cell),
                f"the datum {cell!r} is not known: give the table's system with `crs:` beside its "
                "name, as in `crs: EPSG:4326`",
            )
    return [systems[cell] for cell in cells]


def _epsg_code(text: str, header: str) -> str:
    if not (number := AN_EPSG_CODE.fullmatch(text)):
        return ""
    code = f"EPSG:{number[1]}"
    may_be_a_height = text.isdigit() and "datum" in header.lower() and code not in DATUMS.values()
    return "" if may_be_a_height else code


def _datum_in(text: str) -> str:
    words = " ".join(re.findall(r"[a-z\d]+", text.casefold()))
    return next((code for names, code in DATUMS.items() if re.search(rf"\b({names})\b", words)), "")


def _datum_of_system(system: str) -> str:
    name = gis.datum_name(system)
    return _datum_in(name) or name


def _check_not_degrees(table: Table, places: np.ndarray, units: list[str], crs: str | None) -> None:
    by_header = re.search(r"\blon(g|gitude)?\b", words_of(table.headers["x"]))
    if not any(units) and (by_header or gis.look_like_degrees(places, bool(crs))):
        raise StudyError(
            f"{table.name}: its places, such as ({places[0, 0]:.10g}, {places[0, 1]:.10g}), look "
            "like degrees. If they are, add `crs: EPSG:4326` beside the table's name, and give "
            "the study a projected `crs`; if not, add `coordinate_unit: m` or the unit they have"
        )


def _scale(table: Table, places: np.ndarray, unit: str, crs: str | None, length: str) -> float:
    """What turns a coordinate in `unit` into the unit of `crs`, or with none into `length`."""
    if not unit:
        return 1.0
    if (own := factor_if_any(unit, "m")) is None:
        raise StudyError(f"{table.name}: {unit!r} is not a unit of length: give the table's `crs`")
    wanted = gis.metres_in_unit(crs) if crs else factor(length, "m")
    if np.isclose(own, wanted, rtol=1e-4) and (_is_any_foot(unit) or not crs):
        return 1.0
    shift = np.abs(places).max() * own * (SURVEY_FOOT_IN_METRES / FOOT - 1)
    if shift > NEGLIGIBLE:
        doubt = f"{table.name}: survey and international feet put these places {shift:.1f} m apart"
        if _is_any_foot(length) and not crs:
            raise StudyError(f"{doubt}. Say which the study has, by giving it a `crs`")
        if _is_any_foot(unit):
            own = gis.foot_of(crs) if crs else 0
            unit = "international feet" if own == FOOT else "US survey feet"
        if not own:
            raise StudyError(
                f"{doubt}. Beside the table's name, add `coordinate_unit: ftUS` or "
                "`coordinate_unit: intl ft`, or give its own `crs`"
            )
    if own != wanted:
        table.notes.append(f"places converted from {unit}")
    return own / wanted


def _is_any_foot(unit: str) -> bool:
    """Whether a unit is a foot, and leaves open which."""
    said = SURVEY_FOOT.fullmatch(unit) or INTERNATIONAL_FOOT.fullmatch(unit)
    return not said and bool(np.isclose(factor(unit, "m"), FOOT))
