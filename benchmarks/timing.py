import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple


class Row(NamedTuple):
    name: str
    target: float
    seconds: float
    peer: str
    peer_seconds: float | None  # None where the peer is absent
    error: float | None = None
    peer_error: float | None = None


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    """After one untimed call, which compiles and imports."""
    work()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return median(times)
