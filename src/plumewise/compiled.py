"""numba set-up: a cache that is never stale, and methods on named tuples.

Samplers take a named tuple and call its methods, so they are compiled for each kind of target
while knowing nothing about it.
"""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import overload_method

from plumewise.cache import cache_folder

# Full fastmath would assume that no value is infinite; log-densities and open-ended releases are.
OPTIONS = {
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}

# Plain Python with functions that other modules compile.
COMPILED_ELSEWHERE = ("placement.py", "releases.py")


def _folder_for_this_code() -> Path:
    """numba checks only a function's own file, so an edit to a callee would go unseen."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        if b"plumewise.compiled" in (text := path.read_bytes()) or path.name in COMPILED_ELSEWHERE:
            digest.update(text)
    return cache_folder() / "compiled" / f"{numba.__version__}-{digest.hexdigest()[:16]}"


FOLDER = _folder_for_this_code()


class _SharedCache(FunctionCache):
    """One index a signature, where numba has one a function.

    Jobs that save different signatures at once would claim one file name, and reading a shared
    index would import the modules behind every other job's types.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._select(signature)
        return super().load_overload(signature, context)

    def save_overload(self, signature: Any, data: Any) -> None:
        self._select(signature)
        with contextlib.suppress(OSError):
            super().save_overload(signature, data)

    def _select(self, signature: Any) -> None:
        digest = hashlib.sha256(str(signature).encode()).hexdigest()[:12]
        name, stamp = f"{self._impl.filename_base}.{digest}", self._impl.locator.get_source_stamp()
        self._cache_file = IndexDataCacheFile(self.cache_path, name, stamp)


def allocation_free[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that makes no array. Without reference counts, a call costs nothing."""
    return compiled(function, _nrt=False)


def compiled[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    function.__annotations__ = {}  # numba would evaluate them, and some name types not imported.
    dispatcher = numba.njit(**OPTIONS, **options, nogil=True)(function)
    users_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(FOLDER)
    try:
        FOLDER.mkdir(parents=True, exist_ok=True)
        dispatcher._cache = _SharedCache(function)
    except OSError, RuntimeError:
        pass  # Nowhere to write: compile in memory.
    finally:
        numba.config.CACHE_DIR = users_setting
    return cast(Function, dispatcher)


_method_names: set[str] = set()


def method[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call this method of a NamedTuple. It takes one array and allocates none."""
    name = function.__name__
    if name not in _method_names:
        _method_names.add(name)
        # A real call would count references to every array of the tuple, and copy it.
        options = {**OPTIONS, "_nrt": False, "forceinline": True}

        @overload_method(numba.types.BaseNamedTuple, name, jit_options=options, strict=False)
        def implementation(self: Any, point: Any) -> Any:
            return getattr(self.instance_class, name, None)

    return function
