"""SciPy's BLAS and LAPACK, called without the GIL.

`scipy.linalg.blas` and `.lapack` hold it, so that samples on threads would take turns, and NumPy
offers neither an accumulating `syrk` nor a partial eigensolver.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import cython_blas, cython_lapack


def call(routine: str, *arguments: str | int | np.floating | np.ndarray) -> None:
    """Call a Fortran routine. An array is passed as the address of its first element."""
    _routine(routine)(*map(_reference, arguments))


@cache
def _routine(name: str) -> Callable[..., None]:
    module = cython_blas if name in cython_blas.__pyx_capi__ else cython_lapack
    return ctypes.CFUNCTYPE(None)(get_cython_function_address(module.__name__, name))


def _reference(argument: str | int | np.floating | np.ndarray) -> Any:
    if isinstance(argument, str):
        return argument.encode()
    if isinstance(argument, int):
        return ctypes.byref(ctypes.c_int(argument))
    return np.asarray(argument).ctypes.data_as(ctypes.c_void_p)
