"""The mean, median and 90% interval that tables give."""

import numpy as np

QUANTILES = {"q05": 0.05, "q50": 0.5, "q95": 0.95}


def statistics(values: np.ndarray) -> list[float]:
    return [values.mean(), *np.quantile(values, list(QUANTILES.values()))]
