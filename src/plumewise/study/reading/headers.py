"""What a table's headers mean: which column is which, and the unit that each names."""

import re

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
    "layer": ["modellayer|lay"],
    "screen_top": ["(topofscreen|topscreen|screentop|tos)(elev(ation)?)?"],
    "screen_bottom": [
        "(bottomofscreen|bottomscreen|screenbot(tom)?|screenbase|bos)(elev(ation)?)?"
    ],
    "z": ["zcoord|depth|elev(ation)?"],
    "time": ["t|days?"],
    "date": [
        "(sample|sampling|collection|collect)date(time)?|date(sampled|collected|time)|sampled"
    ],
    "concentration": [
        "conc|result|value",
        "(report|final|lab)result(value)?|result(value|numeric)",
    ],
    "head": ["(water|groundwater|gw)(level|elev|elevation)+|heads|hydraulichead", "result|value"],
    "k": ["conductivity|hydraulicconductivity|k[hf]|ksat", "t|transmissivity"],
    "unit": ["(result|report|reportresult|conc|concentration|k)?units?"],
    "coordinate_unit": ["(coord|coordinate|xy)units?"],
    "analyte": [
        "(analyte|constituent|param|parameter|compound|chemical|substance|determinand)(name)?"
    ],
    "flag": ["(lab|data|result|interpreted)?(q|quals?|qualifiers?|flags?)|prefix"],
    "censored": ["nd|nondetect(flag)?|censor(ed|ing)?|isnd|belowlimit"],
    "limit_unit": ["(rl|m?dl|pql|lo[dqr]|(report(ing)?|detection)?limit)units?"],
    "sample_type": ["sampletypecode|qc(type|code)|samplepurpose"],
    "matrix": ["(sample)?matrix(code)?|medium|media"],
    "reportable": ["reportableresult"],
    "detected": ["detect(flag|ion)?"],
    "limit": [
        "rl|pql|lo[qr]|(report(ing)?|quantitation)(detection)?limit",
        "m?dl|lod|(method)?detectionlimit",
    ],
}
LENGTH, TIME = "[kc]?m|ft|feet|metres|meters", "s|sec|min|h|hr|d|days?|yr|years?"
IN_BRACKETS = re.compile(r"(.*?)\s*[(\[](.+)[)\]]")
# As in K_m/s, K_ft_per_day, PCE ugL or X_m.
TRAILING = [
    re.compile(rf"(.+?)[_ ,]+(?:in )?{tail}", re.IGNORECASE)
    for tail in (
        rf"((?:{LENGTH})[2²]?)(?:/|_|p|[_ ]per[_ ])({TIME})",
        r"([nuµμmk]?g)(?:/|_|[_ ]per[_ ])?(l|m3)",
        rf"(pp[mb]|{LENGTH}|{TIME}|[^_ ,]+/[^_ ,]+)",
    )
]


def name_and_unit(header: str) -> tuple[str, str]:
    matches = (pattern.fullmatch(header) for pattern in (IN_BRACKETS, *TRAILING))
    match = next(filter(None, matches), None)
    name, *unit = match.groups() if match else [header]
    return re.sub(r"[\W_]", "", name.casefold()), "/".join(unit)


def columns_for(header: list[str], name: str, renamed: str | None) -> list[int]:
    """The places of the headers that best fit the column `name`."""
    names = [name_and_unit(cell)[0] for cell in header]
    if renamed:
        exact = [
            place for place, cell in enumerate(header) if cell.casefold() == renamed.casefold()
        ]
        bare, unit = name_and_unit(renamed)
        return exact or [place for place, found in enumerate(names) if found == bare and not unit]
    for spelling in (name.replace("_", ""), *SPELLINGS[name]):
        if found := [place for place, each in enumerate(names) if re.fullmatch(spelling, each)]:
            return found
    return []
