"""Other libraries' tables as pandas frames, and parts of any frame in its own library."""

from collections.abc import Sequence
from typing import Any

from obx.base.errors import DataError
from obx.space.conditions import shortened
from obx.space.space import Space


def _library(table: Any) -> str:
    return type(table).__module__.partition(".")[0]


def require_rows(table: Any) -> None:
    """Refuse a lazy frame, which would be computed again each time that it is read."""
    if _library(table) != "pandas" and hasattr(table, "collect"):
        raise DataError(f"a {type(table).__name__} holds no rows yet; pass its .collect()")


def is_frame(table: Any) -> bool:
    """Whether it is a frame of any library, and not an array or a file. A lazy one is refused."""
    require_rows(table)
    return hasattr(table, "columns") and hasattr(table, "shape")


def is_sparse(table: Any) -> bool:
    """Whether it is one of SciPy's sparse matrices or arrays."""
    return _library(table) == "scipy"


def is_foreign(table: Any) -> bool:
    """Whether it is a frame of polars, Arrow or another library that is not pandas."""
    return is_frame(table) and not hasattr(table, "iloc")


def as_pandas(table: Any, space: Space | None, names: Sequence[str] | None = None) -> Any:
    """Convert a foreign frame or an array to pandas, and return anything else unchanged.

    An array's columns get the `names`, or else those of the space.
    """
    if _library(table) == "pandas" or not (is_frame(table) or hasattr(table, "shape")):
        return table
    if _library(table) in ("numpy", "scipy"):
        if space and not names:
            names = space.array_order or space.declared_names
        return _from_sparse(table, names) if is_sparse(table) else _from_array(table, names)
    import narwhals
    import pandas as pd

    native = _as_narwhals(table)
    # Arrow has no such integers, so they pass through it as text.
    wide = [native[name] for name, dtype in native.schema.items() if str(dtype).endswith("Int128")]
    frame = native.with_columns(column.cast(narwhals.String) for column in wide).to_pandas()
    for column in (*_columns_with_nulls(native), *wide):
        if column.dtype.is_integer():
            # As floats they would pass for reals, and the large ones would be rounded.
            frame[column.name] = pd.array(column.to_list(), dtype=_nullable_dtype(column.dtype))
    return frame


def as_pandas_keeping_none(table: Any, space: Space) -> Any:
    """Like `as_pandas`, but a null in a column that is not numeric is None, as a model gets it."""
    frame = as_pandas(table, space)
    if is_foreign(table):
        import pandas as pd

        for column in _columns_with_nulls(_as_narwhals(table)):
            if not column.dtype.is_numeric():
                frame[column.name] = pd.Series(column.to_list(), dtype=object)
    return frame


def spread_sample(frame: Any, size: int = 1000) -> Any:
    """At most `size` rows, evenly spread. They are enough to show the dtypes of the whole frame."""
    step = len(frame) // size + 1
    if is_foreign(frame):
        return _as_narwhals(frame).gather_every(step).to_native()
    return frame.iloc[::step]


def part_of(frame: Any, rows: Sequence[int], names: Sequence[str], headers: Sequence[Any]) -> Any:
    """The `rows` of the columns with these `names`, with the columns renamed to `headers`."""
    if not is_foreign(frame):
        return frame.rename(columns=str)[list(names)].iloc[list(rows)].set_axis(headers, axis=1)
    renamed = dict(zip(names, map(str, headers), strict=True))
    return _as_narwhals(frame)[list(rows), list(names)].rename(renamed).to_native()


def as_array(frame: Any) -> Any:
    return (_as_narwhals(frame) if is_foreign(frame) else frame).to_numpy()


def _as_narwhals(table: Any) -> Any:
    import narwhals

    frame = narwhals.from_native(table, eager_only=True, pass_through=True)
    if frame is table:
        raise DataError(f"a table is a DataFrame, an array or a path, not {type(table).__name__}")
    return frame


def _columns_with_nulls(frame: Any) -> list[Any]:
    return [column for column in map(frame.get_column, frame.columns) if column.null_count()]


def _nullable_dtype(integer_type: Any) -> str:
    """The pandas dtype for a narwhals integer type. They have the same names, up to 64 bits."""
    name = str(integer_type)
    return "object" if name.endswith("128") else name


def _from_array(array: Any, names: Sequence[str] | None) -> Any:
    import pandas as pd

    if array.dtype.names:
        return pd.DataFrame(array)
    _require_shape(array, names)
    return pd.DataFrame(array.reshape(-1, array.shape[-1]), columns=names or None).infer_objects()


def _from_sparse(matrix: Any, names: Sequence[str] | None) -> Any:
    """The frame is sparse too."""
    import pandas as pd

    _require_shape(matrix, names)
    frame = pd.DataFrame.sparse.from_spmatrix(matrix.reshape(-1, matrix.shape[-1]))
    # In a matrix of floats, pandas takes what is not stored for NaN.
    arrays: list[Any] = [column.array for _, column in frame.items()]
    for array in arrays:
        array.fill_value = matrix.dtype.type(0)
    return pd.DataFrame(dict(zip(names or frame.columns, arrays, strict=True)))


def _require_shape(array: Any, names: Sequence[str] | None) -> None:
    if array.ndim not in (1, 2) or (names and len(names) != array.shape[-1]):
        wanted = f"the columns {shortened(', '.join(names), 500)}" if names else "rows and columns"
        raise DataError(f"an array must have {wanted}; this one has the shape {array.shape}")
