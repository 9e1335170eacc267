"""How every kernel is compiled: without the GIL, and cached where a cache can be written."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_HELPERS: set[object] = set()


def kernel(*, variant: object = "", **options: Any) -> Callable[[Function], Function]:
    """Decorate a function that Python calls, always with the same types for one `variant`.

    Numba keys its cache on the function's own file and name, so it would miss a change in a callee
    from another file. The name therefore carries a digest of those files. It carries the variant
    too, since two processes that add to one cache index at once can mix up its entries.
    """

    def decorate(function: Function) -> Function:
        named = FunctionType(
            function.__code__,
            function.__globals__,
            None,
            function.__defaults__,
            function.__closure__,
        )
        named.__qualname__ = f"{function.__name__}{variant}_{_digest(function.__module__)}"
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        try:
            return cast(Function, numba.njit(cache=True, **settings)(named))
        except RuntimeError:  # neither the install nor the home folder is writable
            return cast(Function, numba.njit(**settings)(named))

    return decorate


@cache
def specialised(function: Function, variant: object) -> Function:
    """`function` as a kernel that allocates nothing, whose argument types vary with `variant`."""
    return kernel(variant=variant, _nrt=False)(function)


def helper(function: Function) -> Function:
    """Decorate a function that only kernels call. It allocates nothing, and LLVM inlines it.

    Unlike with `njit`, a constant argument does not make Numba compile it once more.
    """
    _HELPERS.add(function)
    settings = {"no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}
    return cast(Function, register_jitable(forceinline=True, **settings)(function))


@cache
def _digest(module: str) -> str:
    """A hash of a module's source and that of the modules whose compiled functions it imports."""
    digest = hashlib.sha256(Path(str(sys.modules[module].__file__)).read_bytes())
    homes = {
        value.__module__
        for value in vars(sys.modules[module]).values()
        if (isinstance(value, FunctionType) and value in _HELPERS)
        or (type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"))
    }
    for home in sorted(homes - {module}):
        digest.update(_digest(home).encode())
    return digest.hexdigest()[:8]
