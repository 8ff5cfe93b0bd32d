"""Concentrations as labs write them: any amount in a volume, perhaps "as" some species."""

import functools
import re
from typing import NamedTuple

from plumewise.site.units import PREFIXES

LITRES = {"l": 1, "dl": 0.1, "ml": 1e-3, "m3": 1e3, "dm3": 1, "cm3": 1e-3, "cc": 1e-3}
LITRES |= {"ft3": 28.316846592, "gal": 3.785411784}
# Each amount's symbol, and its size in grams, becquerels, moles or equivalents.
AMOUNTS = {"g": ("g", 1), "lb": ("g", 453.59237), "oz": ("g", 28.349523125)}
AMOUNTS |= {"bq": ("Bq", 1), "dpm": ("Bq", 1 / 60), "ci": ("Ci", 3.7e10)}
AMOUNTS |= {"mol": ("mol", 1), "eq": ("eq", 1)}
# Labs mean mass in a litre of water by parts per million. A tritium unit is 0.118 Bq/L.
ALIASES = {"ppm": "mg/l", "ppb": "ug/l", "ppt": "ng/l", "ppq": "pg/l", "tu": "118 mbq/l"}
WORDS = {"pico": "p", "nano": "n", "micro|mc(?=g)|[µμ]": "u", "milli": "m", "kilo": "k"}
WORDS |= {"gram(me)?s?": "g", "moles?": "mol", "curies?": "ci", "becquerels?": "bq"}
WORDS |= {"equivalents?": "eq", "lit(er|re)s?": "l", "met(er|re)s?": "m", "gallons?": "gal"}
WORDS |= {"pounds?|lbs": "lb", "f(oo|ee)t": "ft", "³": "3", r"\^|\*\*": "", "[⁻−]": "-", "¹": "1"}
SPECIES_NAMES = {"nitrogen": "N", "nitrate": "NO3", "phosphorus": "P", "sulfur": "S", "carbon": "C"}

SPECIES = r"(?:(?:no[23x]|nh[34])-)?n|no[23]|nh[34]|po4|so4|caco3|hco3|sio2|cl|[psc]"
BASIS = rf"(?:[ _,-]*\(?as[ _]?([a-z][a-z\d-]*)\)?|[ _-]({SPECIES})(?![a-z\d]))"
_AMOUNT = r"(?:pico|nano|micro|milli|kilo|mc|[pnuµμmk])?(?:g(?:rams?)?|mol(?:es?)?|ci|bq|eq)"
_VOLUME = r"(?:100 ?)?(?:m?l|lit(?:er|re)s?|[dc]?m\^?-?[3³])(?:\^?-1|⁻¹)?"
_START = r"(?:(?<![a-zµμ])|(?-i:(?<=[A-Z])(?=[a-zµμ]))|(?=[nuµμm]g/))"
IN_TEXT = re.compile(
    rf"(?:{_START}(?:(?:{_AMOUNT}|cfu|mpn|dpm)(?:[ -]?(?:{SPECIES}))?"
    rf"(?:[ _-]?per[ _-]?| ?/ ?|[ _.·*]){_VOLUME}|[nuµμm]gl(?:-1)?|pcil|pp[mbt])"
    rf"|(?<![a-z])(?-i:[nuµμm]M|TU)(?=[)\]]|$))(?![a-z\d]){BASIS}?",
    re.IGNORECASE,
)


class AmountPerVolume(NamedTuple):
    symbol: str  # such as g, Ci or mol; an amount that is not known, such as CFU, stands for itself
    size: float  # of `symbol` in a cubic metre
    basis: str  # the N of "mg/L as N", or empty

    def over(self, other: AmountPerVolume) -> float | None:
        """The ratio of the two units, or None if they measure different things."""
        if self.basis and other.basis and self.basis != other.basis:
            return None
        if {self.symbol, other.symbol} == {"Ci", "Bq"}:
            own, others = (AMOUNTS[each.symbol.lower()][1] for each in (self, other))
            return self.size * own / (other.size * others)
        return self.size / other.size if self.symbol.lower() == other.symbol.lower() else None


@functools.lru_cache(1024)
def amount_per_volume(unit: str) -> AmountPerVolume | None:
    """Read a unit such as `UG/L`, `pCi L-1` or `mg N/l`. Any other kind of unit gives None."""
    text, basis = _without_basis(unit.strip())
    parts = re.fullmatch(r"(?:(\d+) )?([a-z]+)/(\d+)? ?(\w+)", _plainly(text))
    if not parts or parts[4] not in LITRES:
        return None
    per_cubic_metre = 1e3 * int(parts[1] or 1) / (int(parts[3] or 1) * LITRES[parts[4]])
    prefixed = re.fullmatch(rf"(mega|[pnumk]?)({'|'.join(AMOUNTS)})", parts[2])
    if not prefixed:
        return AmountPerVolume(re.split(r"[ /]", text)[0], per_cubic_metre, basis)
    symbol, size = AMOUNTS[prefixed[2]]
    size /= AMOUNTS[symbol.lower()][1]
    prefix = {"u": "µ", "mega": "M"}.get(prefixed[1], prefixed[1])
    return AmountPerVolume(symbol, PREFIXES[prefix] * size * per_cubic_metre, basis)


def basis_in_name(name: str) -> str:
    """The N of `Nitrate as N` or `NO3-N`."""
    found = re.search(rf"(?i)(?:(?<![a-z])as[ _]?({SPECIES}|nitrogen)|-([np]))(?![a-z\d-])", name)
    return species(found[1] or found[2]) if found else ""


def species(text: str) -> str:
    """One spelling for `as N`, `nitrogen` and `NO3-N`."""
    text = re.sub(r"^as[ _]?(?=.)", "", text.strip().casefold())
    if text == "wet":  # A lab's basis may also be wet or dry weight, and all water is wet.
        return ""
    return SPECIES_NAMES.get(text, text.rpartition("-")[2].upper())


def _without_basis(unit: str) -> tuple[str, str]:
    after = re.fullmatch(rf"(?i)(.+?){BASIS}", unit)
    if after:
        return after[1], species(after[2] or after[3])
    within = re.fullmatch(rf"(?i)({_AMOUNT})[ -]?({SPECIES})([ /_].*)", unit)
    return (within[1] + within[3], species(within[2])) if within else (unit, "")


def _plainly(unit: str) -> str:
    """The unit in the form `ug/l`. Capitals count in mM and MBq only: MG/L is not megagrams."""
    unit = re.sub(r"^([nuµμm])M$", r"\1mol/l", unit)
    unit = re.sub(r"^M(?=Bq)", "mega", unit).lower()
    for word, short in WORDS.items():
        unit = re.sub(word, short, unit)
    unit = re.sub(r"^([num]g|pci)(l(-1)?)$", r"\1/\2", ALIASES.get(unit, unit))
    unit = re.sub(r"-1$|(?<=m)-(?=3$)", "", unit)
    return re.sub(r"(?<=[a-z])(?: ?/ ?|[ _-]?per[ _-]?|[ _.·*]+)", "/", unit, count=1)
