"""Reading a stored emulator of either kind."""

from typing import Any

from plumewise.emulators.emulator import Emulator
from plumewise.emulators.surrogate import Surrogate
from plumewise.emulators.table import ResponseTable
from plumewise.jobs.artifacts import open_lazily, unpack


def stored_emulator(path: Any, carry_error: bool = True) -> Emulator:
    if "response" in open_lazily(str(path)):
        return unpack(ResponseTable, path)
    surrogate = unpack(Surrogate, path)
    return surrogate if carry_error else surrogate.without_error()
