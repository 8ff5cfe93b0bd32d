"""The reference run: the truth of a synthetic study, or the middle of the sources' priors."""

import numpy as np
import xarray as xr

from plumewise.engines.builtin.balance import mass_error
from plumewise.engines.builtin.engine import Builtin
from plumewise.engines.simulator import Simulator
from plumewise.errors import EngineError
from plumewise.forecast.ensemble import stack_maps


def run_reference(
    simulator: Simulator, k: np.ndarray, releases: np.ndarray, times: np.ndarray
) -> xr.Dataset:
    try:
        maps = simulator.maps(k, releases, times)
    except EngineError as error:
        raise EngineError(f"the reference run: {error}") from None
    reference = stack_maps([maps], times)
    reference["concentration"] += simulator.aquifer.background
    if isinstance(getattr(simulator, "engine", None), Builtin):
        model = simulator.model(k, releases, maps.refine)
        if not model.aquifer.holds_a_source:
            reference.attrs["mass_error"] = mass_error(model, times[-1])
    return reference
