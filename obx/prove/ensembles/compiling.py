"""How the search is compiled.

numba keeps compiled code beside the sources, and notices a change only in the file of the function
called. After editing this package, delete its `__pycache__`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.cpython.unsafe import numbers

F = TypeVar("F", bound=Callable[..., Any])

_njit: Any = numba.njit

trailing_zeros = cast(Callable[[Any], Any], numbers.trailing_zeros)


def compiled(function: F) -> F:
    """For a function that allocates nothing, and so can do without numba's reference counts."""
    return _compiled(function, _nrt=False)


def compiled_allocating(function: F) -> F:
    return _compiled(function)


def _compiled(function: F, **options: bool) -> F:
    try:
        return _njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:  # No folder can hold the cache, as in a read-only container.
        return _njit(nogil=True, **options)(function)
