"""Calling the compiled library. A call releases the GIL, and bad input raises `ValueError`."""

import ctypes
import os
from array import array
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

# The kinds of argument. A scalar's kind is its C type. An array's is the type code of its items,
# and it is passed as an address and a size.
_HANDLE = ctypes.c_void_p
_WHOLE = ctypes.c_int64
_REAL = ctypes.c_double
_INTS = "i"
_LONGS = "q"
_WORDS = np.dtype(np.uint64).char
_DOUBLES = "d"
_FLAGS = "?"
_BYTES = "B"
_HANDLES = np.dtype(np.uintp).char

_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "error": (_BYTES,),
    "limit_instructions": (_WHOLE,),
    "trees_new": (_HANDLE, _INTS, _INTS, _INTS, _DOUBLES),
    "trees_leaves": (_HANDLE, _INTS, _INTS, _INTS),
    "trees_same_leaves": (_HANDLE, _INTS, _INTS, _INTS),
    "trees_winners": (_HANDLE, _INTS, _DOUBLES, _DOUBLES, _REAL, _INTS, _INTS),
    "score_new": (_HANDLE, _HANDLE, _INTS, _INTS, _INTS),
    "score_gains": (_HANDLE, _INTS, _DOUBLES),
    "score_delete_pins": (_HANDLE, _WHOLE, _WHOLE, _INTS, _INTS, _INTS, _INTS, _WHOLE, _REAL),
    "score_agree": (_HANDLE, _WHOLE, _WHOLE, _INTS, _INTS, _INTS, _WHOLE),
    "score_climb": (_HANDLE, _FLAGS, _INTS, _WHOLE, _REAL, _REAL, _DOUBLES),
    "search_new": (_HANDLE, _HANDLE, _HANDLES, _LONGS, _INTS),
    "search_run": (_HANDLE, _DOUBLES, _REAL, _WHOLE, _WHOLE, _WHOLE, _INTS, _LONGS),
    "band_gains": (_FLAGS, _INTS, _INTS, _DOUBLES, _DOUBLES, _DOUBLES),
    "valued_new": (_HANDLE, _HANDLE, _INTS, _DOUBLES),
    "valued_sums": (_HANDLE, _INTS, _DOUBLES),
    "valued_mean_changes": (_HANDLE, _HANDLES, _INTS, _FLAGS, _DOUBLES),
    "donors_new": (_HANDLE, _HANDLE, _INTS, _INTS, _DOUBLES),
    "counter_new": (_HANDLE, _WHOLE, _WHOLE, _WHOLE, _WORDS, _WORDS),
    "counter_best_rule": (_HANDLE, _WHOLE, _INTS, _FLAGS, _INTS, _INTS, _REAL, _INTS, _DOUBLES),
    "lower_bound": (_WHOLE, _WHOLE, _DOUBLES),
    "term_new": (_HANDLE, _HANDLE, _DOUBLES, _DOUBLES),
    "goals_new": (_HANDLE, _HANDLE, _HANDLES, _LONGS, _LONGS, _INTS),
    "region_new": (_HANDLE, _HANDLE, _HANDLES, _WHOLE, _INTS, _INTS, _INTS, _REAL),
    "region_numbers": (_HANDLE, _INTS),
}
_OUT_OF_MEMORY = -2


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(str(Path(__file__).with_name("core.bin")))


@cache
def _function(name: str) -> Callable[..., int]:
    function = _library()[f"obx_{name}"]
    function.restype = _WHOLE
    types: list[Any] = []
    for kind in (_HANDLE,) if name.endswith("_free") else _SIGNATURES[name]:
        types += [_HANDLE, _WHOLE] if isinstance(kind, str) else [kind]
    function.argtypes = types
    return function


@cache
def thread_count() -> int:
    """How many threads compiled work may use. joblib and Dask set OMP_NUM_THREADS to a worker's
    share of the cores."""
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(int(allowed) if allowed.isdecimal() else 8, cores or 1)


def in_parts(work: Callable[[slice], object], items: int, size: int) -> None:
    """Do compiled work on so many items, in parts of this size, on as many threads as allowed."""
    parts = [slice(start, start + size) for start in range(0, items, size)]
    if len(parts) <= 1 or thread_count() == 1:
        for part in parts:
            work(part)
    else:
        with ThreadPoolExecutor(thread_count()) as threads:
            list(threads.map(work, parts))


def call(name: str, *arguments: Any) -> int:
    """Call the library's function `obx_<name>`. An array that it writes to must have the right
    dtype and be contiguous, or else it writes to a copy."""
    passed: list[Any] = []
    kept_alive: list[Any] = []
    for kind, argument in zip(_SIGNATURES[name], arguments, strict=True):
        if type(kind) is not str:
            passed.append(argument)
            continue
        # For a short list, NumPy takes longer than the call.
        if type(argument) is list and not (argument and hasattr(argument[0], "__len__")):
            argument = array(kind, argument)
        if type(argument) is array and argument.typecode == kind:
            passed += argument.buffer_info()
        else:
            argument = np.ascontiguousarray(argument, kind)
            passed += argument.ctypes.data, argument.size
        kept_alive.append(argument)
    result = _function(name)(*passed)
    if result == _OUT_OF_MEMORY:
        raise MemoryError
    if result < 0:
        text = np.zeros(200, np.uint8)
        length = call("error", text)
        raise ValueError(text[:length].tobytes().decode())
    return result


class NativeObject:
    """Owns an object in the compiled library, and frees it when it is itself collected."""

    def __init__(self, kind: str, *arguments: Any) -> None:
        self.handle = ctypes.c_void_p()
        self._free = _function(f"{kind}_free")
        call(f"{kind}_new", ctypes.byref(self.handle), *arguments)

    def __del__(self) -> None:
        if hasattr(self, "_free"):
            self._free(self.handle)
