import re

import sklearn
import xgboost

from tests.models.families import needs

# Tests that train on what an older library does not accept, for `make test-versions`.
RECENT = {
    "(categories|nullable_columns).*histogram": needs(sklearn, 1, 6),
    "native_categories_and|damaged_histogram_nodes": needs(sklearn, 1, 6),
    "extra trees|equal_digests|searches_are_unwrapped|test_unfitted": needs(sklearn, 1, 6),
    "categories.*xgboost|xgboost.*categor": needs(xgboost, 3, 1),
    "category_is_refused_by_xgboost|test_xgboost_files": needs(xgboost, 3, 1),
}


def pytest_itemcollected(item):
    for pattern, mark in RECENT.items():
        if re.search(pattern, item.name) and "test_misreadings" not in item.nodeid:
            item.add_marker(mark)
