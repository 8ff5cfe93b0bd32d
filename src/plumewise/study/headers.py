"""What a table's headers mean: which column is which, and the unit that each names."""

import re

SPELLINGS = {
    "well": "wellname|wellid|location|station",
    "x": "xcoord|easting|east",
    "y": "ycoord|northing|north",
    "time": "t",
    "concentration": "conc|result|value",
    "head": "(water|groundwater|gw)(level|elevation)|heads",
    "k": "conductivity|hydraulicconductivity",
    "unit": "(result|conc|concentration|k)?units?",
    "analyte": "(analyte|constituent|param|parameter|compound|chemical|substance)(name)?",
    "flag": "(lab|data|result)?(q|quals?|qualifiers?|flags?)",
}
LENGTH, TIME = "[kc]?m|ft|feet|metres|meters", "s|sec|min|h|hr|d|days?|yr|years?"
IN_BRACKETS = re.compile(r"(.*?)\s*[(\[](.+)[)\]]")
# As in K_m/s, K_ft_per_day, PCE ugL or X_m.
TRAILING = [
    re.compile(rf"(.+?)[_ ,]+(?:in )?{tail}", re.IGNORECASE)
    for tail in (
        rf"({LENGTH})(?:/|_|p|[_ ]per[_ ])({TIME})",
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
    exact = [place for place, found in enumerate(names) if found == name]
    return exact or [i for i, found in enumerate(names) if re.fullmatch(SPELLINGS[name], found)]
