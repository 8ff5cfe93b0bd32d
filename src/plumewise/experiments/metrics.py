"""Numbers that compare forecasts: I1, I2 and I3 (Fu & Gomez-Hernandez 2009), and areas."""

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.forecast.intervals import QUANTILES

COLUMNS = ["scenario", "quantity", "time", "metric", "value"]


def forecast_metrics(
    scenario: str, forecast: xr.Dataset, threshold: float | None, areas: np.ndarray | float
) -> pd.DataFrame:
    rows = []
    for quantity, time in [("head", np.nan), *(("concentration", t) for t in forecast.time.values)]:
        maps = forecast if quantity == "head" else forecast.sel(time=time)
        values = {"I1": (maps[f"{quantity}_sd"] ** 2).mean()}
        if (bias := maps.get(f"{quantity}_bias")) is not None:
            values["I2"] = bias.mean()
            values["I2_absolute"] = maps[f"{quantity}_absolute_error"].mean()
            values["I3"] = values["I1"] + (bias**2).mean()
        if quantity == "concentration" and threshold is not None:
            band = (maps.concentration_q025 <= threshold) & (threshold < maps.concentration_q975)
            in_plan = band.values.reshape(forecast.sizes.get("layer", 1), -1).any(axis=0)
            values["band_area"] = (
                (in_plan * areas).sum() if maps.area_above.notnull().any() else np.nan
            )
            values["area_above"] = maps.area_above.mean()
            for name, share in QUANTILES.items():
                values[f"area_above_{name}"] = maps.area_above.quantile(share)
        rows += [(scenario, quantity, time, name, float(value)) for name, value in values.items()]
    return pd.DataFrame(rows, columns=COLUMNS)
