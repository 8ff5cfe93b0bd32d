"""Storing and reading responses, and what engine runs near a posterior have added to them."""

from typing import Any, NamedTuple

import xarray as xr

from plumewise.inference.improvement import Improved
from plumewise.inference.inversion import Inversion, StandIn
from plumewise.jobs.artifacts import pack, unpack
from plumewise.responses.corrected import Correction, corrected
from plumewise.responses.misses import CarriedError, Misses
from plumewise.responses.surrogate import Surrogate
from plumewise.responses.table import ResponseTable


def pack_surrogate(surrogate: Surrogate, misses: Misses) -> xr.Dataset:
    return _packed(surrogate, misses)


def pack_improved(improved: Improved) -> xr.Dataset:
    """A response table is left out, since improving does not change it."""
    response, error = improved.stand_in
    inner = [response.inner] if isinstance(response.inner, Surrogate) else []
    return _packed(response.correction, error, *inner).assign_attrs(grid_error=improved.grid_error)


def stored_response(path: Any) -> tuple[ResponseTable | Surrogate, Misses | None]:
    """Read a response over the priors. A surrogate comes with its misses on the test runs."""
    arrays = unpack(dict, path)
    surrogate = _part(Surrogate, arrays)
    return surrogate or ResponseTable(**arrays), _part(Misses, arrays)


def stored_stand_in(
    inversion: Inversion, response: Any, improved: Any = None, carry_error: bool = True
) -> StandIn:
    """Read what a scenario is sampled on, from the paths of its response and of any improvement."""
    arrays = unpack(dict, improved) or {}
    inner, misses = stored_response(response)
    plain = inversion.stand_in(_part(Surrogate, arrays) or inner, misses if carry_error else None)
    if not arrays:
        return plain
    improvement = corrected(plain.response.inner, _part(Correction, arrays), inversion.space)
    return StandIn(improvement, _part(CarriedError, arrays))


def _packed(*parts: NamedTuple) -> xr.Dataset:
    return pack(
        {f"{type(part).__name__}.{key}": v for part in parts for key, v in part._asdict().items()}
    )


def _part(kind: Any, arrays: dict) -> Any:
    names = [f"{kind.__name__}.{key}" for key in kind._fields]
    return kind(*(arrays[name] for name in names)) if names[0] in arrays else None
