import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.studies import BIN

CORES = 2  # of the end-to-end rows. A peer's CPU time is taken to divide perfectly among them.


class Row(NamedTuple):
    name: str
    target: float | None
    seconds: float
    peer: str
    peer_seconds: float | None  # None where the peer is absent
    error: float | None = None
    peer_error: float | None = None


def timed(work: Callable[[], object]) -> tuple[float, object]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    """After one untimed call, which compiles and imports."""
    work()
    return median(timed(work)[0] for _ in range(repeats))


def command_seconds(folder: Path, *arguments: object, **options: object) -> float:
    command = [BIN / "plumewise", *map(str, arguments)]
    return timed(
        lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True, **options)
    )[0]


def sized(name: str, times: int) -> str:
    return name if times == 1 else f"{name}-x{times}"
