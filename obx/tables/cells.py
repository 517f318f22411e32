"""A cell of a frame as a plain Python value."""

import math
import sys
from decimal import Decimal
from fractions import Fraction
from typing import Any

from obx.space.attributes import LARGEST


def python_value(cell: object) -> object:
    """A Python value for a NumPy or pandas one; None for every spelling of missing."""
    if type(cell) not in (str, int, float, bool):
        # Only someone who has imported pandas can hold one of its markers.
        pandas = sys.modules.get("pandas")
        if pandas and (cell is pandas.NA or cell is pandas.NaT):
            return None
        if pandas and isinstance(cell, pandas.Interval):
            return str(cell)
        if isinstance(cell, Decimal) and not cell.is_finite():
            return None if cell.is_nan() else math.inf
        if isinstance(cell, Decimal | Fraction):
            if not -LARGEST <= cell <= LARGEST:
                return math.inf
            cell = int(cell) if cell == int(cell) else float(cell)
        elif getattr(cell, "shape", None) == () and hasattr(cell, "item"):
            cell = _numpy_item(cell)
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _numpy_item(scalar: Any) -> object:
    """A NumPy scalar's Python value. A date or a duration in nanoseconds would give an integer."""
    kind = getattr(scalar.dtype, "kind", None)
    if kind in ("M", "m"):
        scalar = scalar.astype(f"{kind}8[us]")
    return scalar.item()
