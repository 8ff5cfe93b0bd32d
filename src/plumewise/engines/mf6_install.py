"""Finding MODFLOW 6, or installing it once into the user's cache."""

import asyncio
import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from plumewise.cache import cache_folder
from plumewise.errors import PlumewiseError
from plumewise.progress import logger

OLDEST = (6, 7)  # the first with UTVD advection
PACKAGE = "modflow6 >=6.7,<7"
PATIENCE_SECONDS = 600


def find_mf6() -> str:
    for folder in os.get_exec_path():
        if (found := shutil.which("mf6", path=folder)) and _is_recent(found):
            return str(Path(found).absolute())
    prefix = cache_folder() / "modflow6"
    finished = prefix / "installed"
    try:
        if not finished.exists():
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(prefix.with_suffix(".lock")):
                if not finished.exists():
                    logger.info("Installing MODFLOW 6 from conda-forge into %s, once.", prefix)
                    asyncio.run(asyncio.wait_for(install(PACKAGE, prefix), PATIENCE_SECONDS))
                    finished.touch()
    except Exception as error:  # rattler has an exception class for each way that a download fails
        raise PlumewiseError(
            "MODFLOW 6.7 or later is not on PATH and could not be installed "
            f"({str(error).strip()[:200]}). "
            "Get it with `conda install -c conda-forge modflow6`, or from "
            "https://github.com/MODFLOW-ORG/modflow6/releases, and put `mf6` on PATH."
        ) from None
    return str(prefix / "bin" / "mf6")


@functools.cache
def _is_recent(program: str) -> bool:
    """Ask a program for its version. One that gives none will say why when it is run."""
    try:
        said = subprocess.run([program, "--version"], capture_output=True, timeout=10).stdout
    except OSError, subprocess.TimeoutExpired:
        said = b""
    version = re.search(rb"(\d+)\.(\d+)\.\d+", said)
    if not version or (int(version[1]), int(version[2])) >= OLDEST:
        return True
    logger.debug("%s is passed over, as it is older than MODFLOW 6.7.", program)
    return False


async def install(package: str, prefix: Path) -> None:
    import rattler

    shutil.rmtree(prefix, ignore_errors=True)
    packages = prefix.with_name("packages")
    records = await rattler.solve(
        ["conda-forge"],
        [package],
        gateway=rattler.Gateway(cache_dir=packages),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=packages, show_progress=False)
    shutil.rmtree(packages, ignore_errors=True)
