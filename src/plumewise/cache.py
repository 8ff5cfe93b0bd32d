"""The user's cache folder, which holds compiled code and MODFLOW 6."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("PLUMEWISE_CACHE") or user_cache_path("plumewise"))
