"""Other libraries' tables as pandas frames."""

from collections.abc import Sequence
from typing import Any

from obx.base.errors import DataError
from obx.space.space import Space


def as_pandas(table: Any, space: Space | None, names: Sequence[str] | None = None) -> Any:
    """A polars or Arrow table, or an array with the model's columns; anything else as it is."""
    library = type(table).__module__.partition(".")[0]
    if library == "pandas" or not hasattr(table, "shape"):
        return table
    if library != "numpy":
        import narwhals

        frame = narwhals.from_native(table, eager_only=True, pass_through=True)
        if frame is table:
            raise DataError(
                f"a table is a DataFrame, an array or a path, not {type(table).__name__}"
            )
        return frame.to_pandas()
    import pandas as pd

    if table.dtype.names:
        return pd.DataFrame(table)
    names = names or (space and (space.array_order or list(space.positions))) or None
    if table.ndim not in (1, 2) or (names and len(names) != table.shape[-1]):
        wanted = f"the columns {', '.join(names)}" if names else "rows and columns"
        raise DataError(f"an array must have {wanted}; this one has the shape {table.shape}")
    return pd.DataFrame(table.reshape(-1, table.shape[-1]), columns=names).infer_objects()
