"""Storing and reading an emulator of any kind."""

from typing import Any

import xarray as xr

from plumewise.jobs.artifacts import pack, unpack
from plumewise.responses.corrected import Corrected
from plumewise.responses.response import Emulator
from plumewise.responses.surrogate import Surrogate
from plumewise.responses.table import ResponseTable

OUTER = "corrected_"


def stored_emulator(path: Any, carry_error: bool = True) -> Emulator:
    arrays = unpack(dict, path)
    outer = {key: arrays.pop(OUTER + key) for key in Corrected._fields if OUTER + key in arrays}
    inner: Any = ResponseTable(**arrays) if "response" in arrays else Surrogate(**arrays)
    emulator = Corrected(inner, **outer) if outer else inner
    if carry_error or "error" not in emulator._fields:
        return emulator
    return emulator._replace(error=0 * emulator.error)


def pack_corrected(emulator: Any) -> xr.Dataset:
    outer = {OUTER + key: value for key, value in emulator._asdict().items() if key != "inner"}
    return pack(emulator.inner._asdict() | outer)
