"""Finding MODFLOW 6, or installing it once into the user's cache."""

import asyncio
import shutil
from pathlib import Path

from filelock import FileLock

from plumewise.cache import cache_folder
from plumewise.errors import PlumewiseError
from plumewise.progress import logger

PACKAGE = "modflow6 >=6.7,<7"
PATIENCE_SECONDS = 600


def find_mf6() -> str:
    if on_path := shutil.which("mf6"):
        return on_path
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
            f"MODFLOW 6 is not on PATH and could not be installed ({str(error).strip()[:200]}). "
            "Get it with `conda install -c conda-forge modflow6`, or from "
            "https://github.com/MODFLOW-ORG/modflow6/releases, and put `mf6` on PATH."
        ) from None
    return str(prefix / "bin" / "mf6")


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
