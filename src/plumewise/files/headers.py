"""What a table's headers mean: which column is which, and the unit that each names."""

import functools
import re

from plumewise.files import amounts

_ELEVATION = "(elev(ation)?|level|m?aod|m?ahd|m?asl)?"
_TOP = "(top(of)?scr(een|n)?|scr(een|n)?(top|from)|tos)"
_BOTTOM = "((bot(tom)?|base)(of)?scr(een|n)?|scr(een|n)?(bot(tom)?|base|to)|bos)"
ANY_FLAG = r"\w*(qual(ifier)?s?|flags?)(code)?\d?"
# Spellings in order of preference.
SPELLINGS = {
    "well": [
        "wellname|wellid|wellno|(monitoring|observation)well|(bore(hole)?|piezometer)(id|name)?",
        "(sample|sampling|sys)?(loc|location|station|point)(id|name|code)?",
        "(client|field)sample(id|name)",
        "sample(id|name)?",
        "name|id",
    ],
    "x": ["xcoord(inate)?|(utm)?east(ing)?(utm)?|utmx|xutm", "lon(g|gitude)?"],
    "y": ["ycoord(inate)?|(utm)?north(ing)?(utm)?|utmy|yutm", "lat(itude)?"],
    "datum": ["(horizontal|horz|coord|xy)?datum|epsg(code)?|crs|srid|coord(inate)?system"],
    "layer": ["modellayer|lay"],
    "screen_top": [_ELEVATION + _TOP + _ELEVATION, f"depth(to)?{_TOP}|{_TOP}depth"],
    "screen_bottom": [_ELEVATION + _BOTTOM + _ELEVATION, f"depth(to)?{_BOTTOM}|{_BOTTOM}depth"],
    "z": ["zcoord|depth|elev(ation)?"],
    "time": ["t|days?"],
    "date": [
        "(sampled?|sampling|collection|collect)date(time)?|date(sampled|collected|time)|sampled"
    ],
    "concentration": [
        "conc|result|value",
        "(report|final|lab)result(value)?|result(value|numeric)",
    ],
    "head": [
        "(water|groundwater|gw)(level|elev|elevation)+|heads|hydraulichead",
        "result|value",
    ],
    "k": ["conductivity|hydraulicconductivity|k[hf]|ksat", "t|transmissivity"],
    "unit": ["(result|report|reportresult|conc|concentration|k)?(units?|uom)|units?ofmeasure"],
    "coordinate_unit": ["(coord|coordinate|xy|planimetric)units?"],
    "analyte": [
        "(analyte|constituent|param|parameter|compound|chemical|substance|determinand)(name)?",
        "solute",
    ],
    "censored": ["(nd|nondetect|censor(ed|ing)?)(flag)?|isnd|belowlimit"],
    "detected": ["detect(ed|ion)?(flag)?"],
    "reportable": ["reportableresult"],
    "sample_type": ["sampletypecode|qc(type|code)|samplepurpose"],
    "flag": [
        "(lab|data|result|interpreted)?(q|quals?|qualifiers?|flags?)|(result)?(prefix|sign)",
        ANY_FLAG,
    ],
    "limit": [
        "rl|pql|eql|lo[qr]|(report(ing)?|quantitation)(detection)?limit",
        "m?dl|lod|(method)?detectionlimit",
    ],
    "limit_unit": ["(rl|m?dl|[pe]ql|lo[dqr]|(report(ing)?|detection)?limit)units?"],
    "matrix": ["(sample)?matrix(code)?|medium|media"],
    "fraction": ["(sample|result)?fraction|(field)?filtered|totalor(dissolved|filtered)"],
    "basis": [r"\w*speciation|(report|express)edas"],
    "aquifer": ["aquifer(name|code|unit|zone)?|hsu|hydro(strat(igraphic)?)?unit|waterbearingzone"],
}
LENGTH = "[kc]?m|ft|feet|metres|meters|ft_?us|us_?ft"
TIME = "s|sec|min|h|hr|d|days?|yr|years?"
IN_BRACKETS = re.compile(r"(.*?)\s*[(\[](.+)[)\]]")
# As in K_m/s, K_ft_per_day or X_m.
TRAILING = [
    re.compile(rf"(.+?)[_ ,]+(?:in )?{tail}", re.IGNORECASE)
    for tail in (
        rf"((?:{LENGTH})[2²]?)(?:/|_|p|[_ ]per[_ ])({TIME})",
        rf"({LENGTH}|{TIME}|(?-i:[nuµm](?:g|mol)|pCi|Bq)|[^_ ,]+/[^_ ,]+)",
    )
]
A_DATUM = re.compile(r"(?i)[ _(\[]*(nad|wgs|gda|agd|etrs|osgb|ed)[ _]?\d\d(\d\d)?[)\]]?")


@functools.lru_cache(4096)
def label_and_unit(header: str) -> tuple[str, str]:
    """Split `Nitrate (mg/L as N)` into `Nitrate` and `mg/L as N`."""
    header = A_DATUM.sub("", header)
    if unit := amounts.IN_TEXT.search(header):
        before = re.sub(r"([\s_,.(\[]+in)?[\s_,.(\[]*$", "", header[: unit.start()])
        after = header[unit.end() :].lstrip(" _,.)]")
        return f"{before} {after}".strip(), unit[0].removesuffix(")" * ("(" not in unit[0]))
    matches = (pattern.fullmatch(header) for pattern in (IN_BRACKETS, *TRAILING))
    match = next(filter(None, matches), None)
    label, *parts = match.groups() if match else [header]
    return label, "/".join(parts)


def is_part_of_a_name(bracketed: str) -> bool:
    """The brackets of Chromium (VI), Iron (total) or Trichloroethene (TCE) hold no unit."""
    pattern = r"(?i:[ivx]+|total|dissolved|(un)?filtered|as \w+)|(?!PP)[A-Z\d,-]*[A-Z]{3,4}"
    return bool(re.fullmatch(pattern, bracketed)) and not amounts.amount_per_volume(bracketed)


def name_and_unit(header: str) -> tuple[str, str]:
    label, unit = label_and_unit(header)
    return bare_name(label), unit


@functools.lru_cache(4096)
def bare_name(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def words_of(header: str) -> str:
    """The header's words in lower case between spaces, also where capitals alone part them."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", header)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def columns_named(header: list[str], wanted: str) -> list[int]:
    """The places of the header that a study names, with or without its unit."""
    if exact := [at for at, cell in enumerate(header) if cell.casefold() == wanted.casefold()]:
        return exact
    name = bare_name(wanted)
    return [at for at, cell in enumerate(header) if name and name_and_unit(cell)[0] == name]


def columns_spelt(names: list[str], role: str) -> list[list[int]]:
    """The places of the bare names that fit a role, for each of its spellings that any fits."""
    found = (
        [place for place, name in enumerate(names) if re.fullmatch(spelling, name)]
        for spelling in (role.replace("_", ""), *SPELLINGS[role])
    )
    return list(filter(None, found))


def plain_roles(name: str) -> set[str]:
    """The roles that a bare name fits in full, and not just by ending in `flag` or `qual`."""
    return {
        role
        for role, spellings in SPELLINGS.items()
        for spelling in (role.replace("_", ""), *spellings)
        if spelling != ANY_FLAG and re.fullmatch(spelling, name)
    }
