"""The dates of a study file, turned into times before the schema sees them."""

import contextlib
import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from plumewise.errors import StudyError
from plumewise.files import dates
from plumewise.files.conversion import factor
from plumewise.files.delimited import PLAIN

# The dotted keys that hold a time. A normal prior's second number is a duration.
A_TIME = re.compile(
    r"(sources/\d+/(start|end)|(prior_sets/[^/]+|synthetic/truth)/[^/]+\.(start|end))"
    r"(/(uniform|loguniform|bounds)/\d|/normal/0)?"
    r"|((forecast|synthetic)/times|aquifer/periods)/\d+|forecast/today|drilling/time|aquifer/start"
)

Key = tuple[str | int, ...]


def replace_dates(content: dict) -> None:
    """Turn dates into numbers, in place. A study with dates gets `units.time_zero`."""
    times = [leaf for leaf in _leaves(content, ()) if A_TIME.fullmatch("/".join(map(str, leaf[0])))]
    numbers = [key for key, parent in times if PLAIN.fullmatch(str(parent[key[-1]]))]
    written = [(key, parent) for key, parent in times if key not in numbers]
    if not written or not isinstance(units := content.setdefault("units", {}), dict):
        return
    moments = [_moment(str(parent[key[-1]]), key) for key, parent in written]
    for key in numbers if "time_zero" not in units else ():
        raise StudyError(
            "the study's other times are dates: write this as one too, such as 1998-01-01, or "
            "give `units.time_zero`",
            *key,
        )
    zero = dates.SPREADSHEET_ZERO
    with contextlib.suppress(ValueError):  # The schema explains a bad one.
        zero = date.fromisoformat(str(units.setdefault("time_zero", zero.isoformat())))
    for (key, parent), moment in zip(written, moments):
        if "loguniform" in key:
            raise StudyError("dates take a uniform or a normal prior", *key)
        parent[key[-1]] = dates.days_since(zero, moment) / factor(str(units.get("time", "d")), "d")


def _moment(text: str, key: Key) -> Any:
    moment = None if dates.YEAR_LAST.match(text) else dates.parse_date(text)
    if moment is None:
        raise StudyError(f"write a number or a date such as 2021-03-25, not {text!r}", *key)
    return moment


def _leaves(node: Any, key: Key) -> Iterator[tuple[Key, Any]]:
    """The key of each scalar, with what holds it."""
    for name, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            yield from _leaves(value, (*key, name))
        else:
            yield (*key, name), node
