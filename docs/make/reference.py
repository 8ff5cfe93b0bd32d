"""Write docs/study-reference.md from the schema: python -m docs.make.reference"""

import typing
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from plumewise.study.schema.base import PriorSection
from plumewise.study.schema.study import StudyFile

PAGE = Path(__file__).parents[1] / "study-reference.md"
INTRO = """# Study reference

Every key of a study file. Paths are relative to the file. [Inputs](inputs.md) describes the files
that it names. This page is made from the schema by `python -m docs.make.reference`.
"""


def _inner(annotation: object) -> Iterator[object]:
    yield annotation
    for argument in typing.get_args(annotation):
        yield from _inner(argument)


def _title(model: type[BaseModel], path: str) -> str:
    """A form with one key is named by it, which tells the forms of one section apart."""
    keys = list(model.model_fields)
    return f"{path}.{keys[0]}" if len(keys) == 1 else path


def _section(model: type[BaseModel], path: str, done: set[type]) -> Iterator[str]:
    done.add(model)
    yield f"\n## {f'`{path}`' if path else 'Top level'}\n"
    if about := model.__dict__.get("__doc__"):
        yield f"{about}\n"
    yield "| Key | Default | Meaning |\n|---|---|---|"
    children = []
    for key, field in model.model_fields.items():
        inner = list(_inner(field.annotation))
        choices = [f"`{choice}`" for choice in inner if isinstance(choice, str)]
        meaning = " ".join((field.description or "").split())
        meaning += f" One of {', '.join(choices)}." if choices else ""
        plain = field.default_factory is None and field.default is not None
        default = (
            f"`{field.default}`".lower()
            if isinstance(field.default, bool)
            else f"`{field.default}`"
        )
        default = "required" if field.is_required() else default.translate(BRACKETS) * plain
        yield f"| `{key}` | {default} | {meaning} |"
        sections = [c for c in inner if isinstance(c, type) and issubclass(c, BaseModel)]
        children += [(child, _title(child, f"{path}.{key}".lstrip("."))) for child in sections]
    for child, name in children:
        if child not in done:
            yield from _section(child, name, done)


BRACKETS = str.maketrans("()", "[]")


def page() -> str:
    sections = [*_section(StudyFile, "", {PriorSection}), *_section(PriorSection, "PRIOR", set())]
    return INTRO + "\n".join(sections).replace("`PRIOR`", "Priors") + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
