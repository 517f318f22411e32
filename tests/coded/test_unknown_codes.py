"""A row's codes that the model does not read. Here it reads aphids and black roots alone."""

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import obx
from tests.coded.plants import spec

SIGNS = "attribute signs: set of 'sign'", "absent below 'sign'"
COLUMNS = pd.DataFrame({"aphids": [0, 0, 1, 1], "black roots": [0, 1, 0, 1]})
MODEL = DecisionTreeClassifier(random_state=0).fit(COLUMNS, COLUMNS["aphids"])
GRUBS = {"signs": "vine weevil grubs"}
TABLE = pd.DataFrame({"signs": ["", "aphids", "black roots", "aphids; black roots"] * 30})


def explainer(*lines, data=None):
    return obx.Explainer(MODEL, spec(*SIGNS, *lines), data)


def test_a_reason_is_never_an_absence_that_the_row_lacks():
    own = explainer(data=TABLE)
    assert own.reasons({"signs": "black roots"}).reasons[0].label == "no pest recorded"
    assert own.verify(GRUBS, own.reasons(GRUBS).query).holds


@pytest.mark.parametrize(
    "lines",
    [
        ["class Infested subclass of 'sign'", "'pest' -> Infested"],
        ["class Infested subclass of 'sign'", "class Bad", "'pest' -> Bad", "Bad -> Infested"],
        ["class Any", "true -> Any", "class Infested equivalent to 'pest' and Any"],
    ],
)
def test_it_counts_against_the_absence_of_a_term_that_rests_on_its_class(lines):
    own = explainer(*lines)
    assert own.verify({"signs": "black roots"}, "no Infested").holds
    assert own.verify(GRUBS, "no Infested").reason == "row_not_covered"


@pytest.mark.parametrize(
    ("cell", "is_absent"), [(2, False), ("yes", False), ("no", True), (0, True)]
)
def test_its_own_column_may_hold_anything(cell, is_absent):
    row = {"aphids": 0, "black roots": 0, "vine weevil grubs": cell}
    assert explainer().verify(row, "no 'pest'").holds == is_absent


def test_a_proof_names_the_rows_that_it_leaves_out():
    data = pd.concat([TABLE, pd.DataFrame([GRUBS] * 3)])
    own = explainer("class Infested", "'pest' -> Infested", data=data)
    for query in "'pest'", "Infested":
        verdict = own.verify(query=query, prediction=1)
        assert (verdict.holds, verdict.rows) == (True, 60)
        assert verdict.caveats[-1].message.startswith("not counted: 3 rows of the data")
        assert verdict.caveats[-1].message.endswith("; 0% of those get 1")
    assert "not counted" not in str(own.verify(query="'pest' and 'decay'", prediction=1))


def test_under_a_term_it_is_frozen_or_freed_with_that_term():
    columns = pd.DataFrame({"pest": [0, 1, 1], "aphids": [0, 0, 1]})
    fitted = DecisionTreeClassifier(random_state=0).fit(columns, columns["pest"])
    own, row = obx.Explainer(fitted, spec(*SIGNS, "filled below 'sign'")), {"signs": "mealybugs"}
    assert own.why_not(row, frozen="'sap-feeding insect'").status == "impossible"
    assert own.why_not(row, frozen="'aphids'").changes["signs"]["to"] == []
    assert own.sensitivity("'sap-feeding insect'", row).pair[1] == {"signs": []}
    assert own.sensitivity("'aphids'", row).can_change is False


def test_no_line_can_require_it_and_a_query_is_told_so():
    with pytest.raises(obx.SpecError, match="no column for PS:0000036"):
        explainer("class Infested", "signs has PS:0000036 -> Infested")
    own = explainer("class Clean", "signs lacks PS:0000036 -> Clean")
    verdict = own.verify(GRUBS, "[signs has PS:0000036]")
    assert "no column for PS:0000036" in str(verdict.caveats)


TWO_SETS = "attribute a: set of 'pest'", "attribute b: set of 'pest'"
OF_TWO_SETS = pd.DataFrame(
    [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1)],
    columns=["a_pest", "a_aphids", "b_pest"],
)


def of_two_sets(*lines):
    fitted = DecisionTreeClassifier(random_state=0).fit(OF_TWO_SETS, OF_TWO_SETS["a_pest"])
    return obx.Explainer(fitted, spec(*TWO_SETS, *lines))


def test_a_count_adds_up_those_of_two_sets():
    own, query = of_two_sets(), "not at least 2 under 'pest'"
    assert own.verify({"a": "PS:0000036", "b": ""}, query).reason != "row_not_covered"
    assert own.verify({"a": "PS:0000036", "b": "PS:0000033"}, query).reason == "row_not_covered"


def test_each_set_is_filled_in_by_itself_and_named():
    plan = of_two_sets("filled below 'pest'").why_not({"a": "aphids; PS:0000036", "b": "pest"})
    assert (plan.cost, plan.changes["a"]["to"]) == (2, [])
    assert "without “aphids” in a" in str(plan)
    assert "no longer lists “vine weevil grubs”" in str(plan)
