import pandas as pd
import pytest

from obx.base.errors import DataError
from obx.space.attributes import Attribute
from obx.tables.inferred import space_from_data


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Series([1, 2], dtype="uint8"), Attribute.integer("a")),
        (pd.Series([1, None], dtype="Int64"), Attribute.integer("a", missing=True)),
        (pd.Series([1, None]), Attribute.real("a", missing=True)),
        (pd.Series([1, 2.5], dtype=object), Attribute.real("a")),
        (pd.Series([True, None], dtype="boolean"), Attribute.categorical("a", (True,), True)),
        (pd.Series(["b", "NA", 3]), Attribute.categorical("a", (3, "NA", "b"))),
        (pd.Series(pd.Categorical([2], [3, 2])), Attribute.categorical("a", (3, 2))),
    ],
)
def test_a_column_gives_its_type(column, expected):
    assert space_from_data(column.to_frame("a"), ["a"]).attributes == (expected,)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pd.DataFrame({"a": pd.to_datetime(["2020-01-01"])}), "holds a date"),
        (pd.DataFrame({"a": [[1]]}), "holds a list"),
        (pd.DataFrame({"A": [1]}), "no column a; did you mean A"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns"),
        (pd.DataFrame({"a": []}), "no rows"),
        ({"a": [1]}, "a pandas DataFrame"),
    ],
)
def test_data_that_gives_no_attribute_is_refused_with_the_cause(data, cause):
    with pytest.raises(DataError, match=cause):
        space_from_data(data, ["a"])
