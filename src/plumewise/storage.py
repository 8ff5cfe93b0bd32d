"""Where artifacts go, and writing them whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from plumewise.errors import PlumewiseError

if TYPE_CHECKING:
    import pandas as pd

RESULTS = Path("results")
SCRATCH_PREFIX = ".partial-"


def failed_runs(name: str) -> Path:
    """Give the folder that keeps the files of a study's failed MODFLOW runs."""
    return RESULTS / name / "logs/failed-runs"


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """Yield a scratch name that takes the place of `path` once the block has finished."""
    path = Path(path)
    scratch = path.with_name(f"{SCRATCH_PREFIX}{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except (OSError, RuntimeError) as error:  # netCDF raises the second
        raise PlumewiseError(
            f"cannot write {path} ({getattr(error, 'strerror', None) or error}). If the disk or "
            "your quota is full, make room and run the same command again."
        ) from None
    finally:
        scratch.unlink(missing_ok=True)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    # A spreadsheet would take these for formulas.
    table = table.replace(r"^([=+\-@\t\r'])", r"'\1", regex=True)
    table.to_csv(path, index=False, float_format="%.10g")
