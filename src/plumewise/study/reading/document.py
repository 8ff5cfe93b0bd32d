"""The study file as nested text, with the line of each key, and its faults in plain words."""

import difflib
import typing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from plumewise import limits
from plumewise.errors import StudyError
from plumewise.files.text import read_text
from plumewise.study.reading import slips
from plumewise.study.reading.calendar import replace_dates
from plumewise.study.schema.study import StudyFile

Key = tuple[str | int, ...]
ON_WHEN_NAMED = ("drilling", "sensitivity", "history")  # A bare key asks for the defaults.
MOST_VALUES = 200_000  # Aliases can make a small file stand for a huge one.


@dataclass
class Document:
    path: Path
    lines: dict[Key, int] = field(default_factory=dict)
    text: str = ""

    def parse(self) -> StudyFile:
        self.text = slips.without_tabs(read_text(self.path, limits.STUDY_FILE_BYTES))
        try:
            root = yaml.compose(self.text, yaml.SafeLoader)
            content = self._plain(root, ()) if root else {}
        except yaml.MarkedYAMLError as error:
            mark = error.context_mark or error.problem_mark
            raise StudyError(
                f"this is not valid YAML near line {mark.line + 1 if mark else 1} "
                f"({error.problem}): check brackets and colons, and indent with spaces"
            ) from None
        except yaml.YAMLError, RecursionError:
            raise StudyError("this is not a YAML study file: `plumewise new` writes one") from None
        if isinstance(content, dict):
            replace_dates(content)
        try:
            return StudyFile.model_validate(content)
        except ValidationError as error:
            # A misspelt key also shows as a missing one; the misspelling is the cause.
            raise _explain(
                min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
            ) from None

    def place(self, key: Key) -> str:
        known = (key[:length] for length in range(len(key), 0, -1) if key[:length] in self.lines)
        line = self.lines.get(next(known, ()))
        dotted = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key)
        return ", ".join(filter(None, [str(self.path), f"line {line}" if line else "", dotted[1:]]))

    def _plain(self, node: yaml.Node, key: Key) -> Any:
        """Keep scalars as text: YAML's own typing reads 010 as 8 and a well named NO as false."""
        if len(self.lines) > MOST_VALUES:
            raise StudyError(f"a study file holds at most {MOST_VALUES:,} values: use tables")
        if isinstance(node, yaml.ScalarNode):
            return (
                {}
                if node.tag.endswith(":null") and key[-1:] and key[-1] in ON_WHEN_NAMED
                else node.value
            )
        if isinstance(node, yaml.SequenceNode):
            self.lines |= {(*key, i): item.start_mark.line + 1 for i, item in enumerate(node.value)}
            if node.flow_style:
                any_length = any(typing.get_origin(each) is list for each in _types_at(key))
                slips.check_commas(node.value, any_length, key)
            return [self._plain(item, (*key, i)) for i, item in enumerate(node.value)]
        names = [str(name.value) for name, _ in node.value]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise StudyError(f"the key {twice!r} is given twice: keep one", *key)
        yaml.SafeLoader("").flatten_mapping(typing.cast(yaml.MappingNode, node))
        self.lines |= {(*key, str(name.value)): name.start_mark.line + 1 for name, _ in node.value}
        for name, value in node.value:
            if name.value not in ON_WHEN_NAMED:
                slips.check_key_has_a_colon(name, value, self.text, key)
        return {
            str(name.value): self._plain(value, (*key, str(name.value)))
            for name, value in node.value
            if not value.tag.endswith(":null") or name.value in ON_WHEN_NAMED
        }


def _explain(error: Any) -> StudyError:
    key = tuple(part for part in error["loc"] if not str(part).startswith(("<", "[key]")))
    if error["type"] == "extra_forbidden":
        known = [name for each in _types_at(key[:-1]) for name in getattr(each, "model_fields", ())]
        close = difflib.get_close_matches(str(key[-1]).lower(), known, n=1, cutoff=0.7)
        mend = f"did you mean {close[0]!r}?" if close else f"the keys here are {', '.join(known)}"
        return StudyError(f"unknown key; {mend}", *key)
    if error["type"] == "missing":
        return StudyError("this is missing: add it", *key)
    if error["type"] == "model_type" and key[:1] == ("prior_sets",):
        return StudyError("write a prior here, such as {uniform: [low, high]}", *key)
    if error["type"] == "less_than" and key[-1] == "probability":
        return StudyError("this must be below 1: leave it out for a certain source", *key)
    if error["type"] == "model_type":
        return StudyError("write a section of `key: value` pairs here", *key)
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "this should")
    message = message.split(", unable to")[0].replace("valid tuple", "list in square brackets")
    if error["type"] != "value_error" and isinstance(error["input"], str):
        message += f", not {error['input']!r}"
    return StudyError(message, *key)


def _types_at(key: Key, annotation: Any = StudyFile) -> list[Any]:
    """The types that the schema allows at `key`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel) and key:
        field = annotation.model_fields.get(str(key[0]))
        return _types_at(key[1:], field.annotation) if field else []
    is_collection = typing.get_origin(annotation) in (list, dict)
    if not key and (is_collection or not typing.get_args(annotation)):
        return [annotation]
    rest = key[1:] if is_collection else key
    return [found for inner in typing.get_args(annotation) for found in _types_at(rest, inner)]
