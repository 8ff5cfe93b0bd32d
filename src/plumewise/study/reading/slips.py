"""Slips of a comma or a space that YAML would quietly read as other numbers."""

import itertools
import re

import yaml

from plumewise.errors import StudyError
from plumewise.files.delimited import PLAIN, number

Key = tuple[str | int, ...]
LISTS_OF_NAMES = {"leave_out", "ignore", "where"}
HOW_TO_WRITE = "Write numbers as in 1500 or 0.5, with a space after each comma between them"


def without_tabs(text: str) -> str:
    """YAML allows a tab anywhere but in an indent, and PyYAML allows almost none."""
    return re.sub(r"(?m)^[ \t]*(#.*|\r)?$|\S.*", lambda line: line[0].replace("\t", " "), text)


def check_key_has_a_colon(name: yaml.Node, value: yaml.Node, text: str, key: Key) -> None:
    """In braces, YAML takes the `500` of `{rate: 1,500}` and all of `end:50` for empty keys."""
    if value.value != "" or ":" in text[name.end_mark.index : value.start_mark.index]:
        return
    written = str(name.value)
    if ":" in written:
        spaced = written.replace(":", ": ", 1)
        raise StudyError(f"{written!r} needs a space after its colon: write `{spaced}`", *key)
    raise StudyError(
        f"{written!r} stands alone, as a comma before it ends a value. Write numbers as in 1500 "
        "or 0.5, put quotes round a name that has a comma, and give each key a colon and a value",
        *key,
    )


def check_commas(items: list[yaml.Node], any_length: bool, key: Key) -> None:
    """Refuse a list in which a comma may be a decimal mark or a thousands mark.

    A pair such as `[1,500]` is safe, since it would be too short as one number. A list of
    `any_length` has no such check.
    """
    if LISTS_OF_NAMES.intersection(key):
        return
    neighbours = list(itertools.pairwise(items))
    touching = [right.start_mark.index - left.end_mark.index == 1 for left, right in neighbours]
    spaced_elsewhere = not all(touching)
    for (left, right), touches in zip(neighbours, touching):
        if not (PLAIN.fullmatch(str(left.value)) and PLAIN.fullmatch(str(right.value))):
            continue
        joined = f"{left.value},{right.value}"
        if all(number(joined, mark) is None for mark in ".,"):
            continue
        padded = re.match(r"0\d", right.value)
        likely = spaced_elsewhere or (any_length and _looks_like_one_number(joined, len(items)))
        if padded or (likely and touches):
            raise StudyError(f"is {joined} one number or two? {HOW_TO_WRITE}", *key)


def _looks_like_one_number(joined: str, count: int) -> bool:
    """In a list with no spaces, 3,650 does, and 100,200 and the 5,10 of 0,5,10 do not."""
    if re.fullmatch(r"[+-]?\d{1,2},\d{3}(\.\d*)?", joined):
        return True
    return count == 2 and not re.fullmatch(r"\d{3,},\d{3,}", joined)
