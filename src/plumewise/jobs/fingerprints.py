"""Fingerprints of a job's data and code. A job reruns when its fingerprint changes."""

import ast
import contextlib
import dataclasses
import functools
import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from plumewise.cache import cache_folder
from plumewise.errors import PlumewiseError
from plumewise.storage import whole_file

PACKAGE = Path(__file__).parents[1]
# Files that a module reads, beside its code.
ATTACHED = {PACKAGE / "report/page.py": sorted((PACKAGE / "report/templates").glob("*"))}

_array_digests: dict[int, tuple[np.ndarray, str]] = {}


def fingerprint(given: dict[str, Any], script: Path) -> str:
    data = json.dumps(given, default=_plain)
    return _digest(f"{data}{_code_digest(script)}".encode())


def study_version(study: Any) -> str:
    """Changes with anything in the study or in the files that it reads."""
    return _digest(json.dumps(study, default=_plain).encode())


def project_modules(script: Path) -> set[Path]:
    """The script and every module of the project that it imports, however indirectly."""
    found, waiting = set(), [script]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += filter(None, map(_module_path, imported_names(path)))
    return found


def imported_names(path: Path) -> set[str]:
    return set(_summary(path)[1:])


@functools.cache
def _summary(path: Path) -> list[str]:
    """The digest of a module's syntax tree, then what it imports. Parsing all takes half a second,
    so each is kept in the user's cache under the digest of its text."""
    kept = cache_folder() / "fingerprints" / _digest(path.read_bytes() + _own_text())
    with contextlib.suppress(OSError):
        return kept.read_text().split()
    tree = _tree(path)
    summary = [_digest(ast.dump(tree).encode()), *_imports(tree)]
    with contextlib.suppress(OSError, PlumewiseError), whole_file(kept) as scratch:
        scratch.write_text(" ".join(summary))
    return summary


@functools.cache
def _own_text() -> bytes:
    return Path(__file__).read_bytes() + sys.version.encode()


def _imports(tree: ast.Module) -> set[str]:
    names = set()
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


def _statements(node: ast.AST) -> list[ast.AST]:
    blocks = (getattr(node, name, []) for name in ("body", "orelse", "handlers", "finalbody"))
    return [node, *(inner for block in blocks for part in block for inner in _statements(part))]


@functools.cache
def _module_path(name: str) -> Path | None:
    root, *parts = name.split(".")
    path = PACKAGE.joinpath(*parts).with_suffix(".py")
    return path if root == "plumewise" and path.is_file() else None


def _tree(path: Path) -> ast.Module:
    """The syntax tree, which has no comments, with its docstrings taken out too."""
    tree = ast.parse(path.read_bytes())
    for node in _statements(tree):
        if body := getattr(node, "body", None):
            body[:] = [
                part
                for part in body
                if not (isinstance(part, ast.Expr) and isinstance(part.value, ast.Constant))
            ]
    return tree


@functools.cache
def _module_digest(path: Path) -> str:
    attached = b"".join(file.read_bytes() for file in ATTACHED.get(path, []))
    return _digest(_summary(path)[0].encode() + attached)


@functools.cache
def _code_digest(script: Path) -> str:
    return _digest("".join(sorted(map(_module_digest, project_modules(script)))).encode())


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if id(value) not in _array_digests:  # A large raster is given to every batch.
            _array_digests[id(value)] = value, f"{value.shape}{_digest(value.tobytes())}"
        return _array_digests[id(value)][1]
    if isinstance(value, Path):
        return None  # What counts of a file is given beside it, so that it may move.
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
