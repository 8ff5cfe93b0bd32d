"""Faults that a user can mend. They are shown as one message, without a traceback."""


class PlumewiseError(Exception):
    """A fault whose message says what went wrong and what to do."""


class StudyError(PlumewiseError):
    """Bad input. `key` is the place in the study file, such as `("sources", 0, "x")`."""

    def __init__(self, message: str, *key: str | int) -> None:
        super().__init__(message)
        self.key = key


class EngineError(PlumewiseError):
    """A flow or transport run that gave no trustworthy numbers."""
