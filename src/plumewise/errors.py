"""Faults that a user can mend. They are shown as one message, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FAILED, BAD_INPUT, NO_ANSWER = 1, 2, 3  # exit codes


class PlumewiseError(Exception):
    """A fault whose message says what went wrong and what to do."""


class StudyError(PlumewiseError):
    """Bad input. `key` is the place in the study file, such as `("sources", 0, "x")`."""

    def __init__(self, message: str, *key: str | int) -> None:
        super().__init__(message)
        self.key = key


class ModelInputError(StudyError):
    """A user's MODFLOW model that cannot be read. MODFLOW itself may know why."""

    folder: Path | None = None


class EngineError(PlumewiseError):
    """A flow or transport run that gave no trustworthy numbers."""


@contextmanager
def at(*key: str | int) -> Iterator[None]:
    """Give a fault that has no place in the study file this one."""
    try:
        yield
    except StudyError as error:
        error.key = error.key or key
        raise
