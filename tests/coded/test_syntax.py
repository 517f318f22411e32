"""The lines and queries of coded data, and the names that they leave free."""

from itertools import product

import pandas as pd
import pytest

import obx
from tests.coded.plants import spec, with_rule

COLUMNS = (
    "attribute a: {0, 1}\nattribute b: {0, 1}\nattribute c: {0, 1}",
    "a = 1 -> 'mushy roots'\nb = 1 -> 'black roots'\nc = 1 -> 'aphids'",
)


def test_mapped_columns_have_absences_and_counts_too(tmp_path):
    lines = *COLUMNS, "absent below 'sign'", "class Two", "at least 2 under 'decay' -> Two"
    own = with_rule("a = 1 and b = 1 or a = 0 and b = 0", tmp_path, *lines)
    assert own.explain({"a": 1, "b": 1, "c": 0}).explanations[0].terms == ("Two",)
    (absence,) = own.explain({"a": 0, "b": 0, "c": 1}).explanations
    assert (absence.labels, absence.best) == (("no decay recorded",), True)
    assert own.verify(query="at least 2 under 'sign' and no 'pest'", prediction=True).holds


def test_a_reason_on_mapped_columns_is_not_the_root(tmp_path):
    data = pd.DataFrame(list(product((0, 1), repeat=3)) * 5, columns=["a", "b", "c"])
    own = with_rule("b = 1", tmp_path, *COLUMNS, "absent below 'sign'", data=data)
    (reason,) = own.reasons({"a": 1, "b": 1, "c": 1}, method="effect").reasons
    assert reason.label == "black roots"


def test_a_reason_line_may_name_any_absence(tmp_path):
    lines = *COLUMNS, "absent below 'sign'", "reason no 'black roots' \"Roots are pale\" for true"
    data = pd.DataFrame({"a": [0, 1, 0, 1] * 10, "b": [0, 0, 1, 1] * 10, "c": 0})
    own = with_rule("b = 0", tmp_path, *lines, data=data)
    for method in "rule", "effect":
        assert own.reasons(data.iloc[0], method=method).reasons[0].label == "Roots are pale"


def test_a_set_may_list_disjoint_classes(tmp_path):
    (tmp_path / "o.obo").write_text(
        "ontology: x\n\n[Term]\nid: X:0\n\n[Term]\nid: X:1\nis_a: X:0\ndisjoint_from: X:2\n\n"
        "[Term]\nid: X:2\nis_a: X:0\n"
    )
    (tmp_path / "m.rule").write_text("s has X:1 and s has X:2")
    read = obx.parse_spec("attribute s: set of X:0", ontologies=[tmp_path / "o.obo"])
    result = obx.Explainer(tmp_path / "m.rule", read).explain({"s": "X:1; X:2"})
    assert result.explanations[0].terms == ("X_1", "X_2")

    (tmp_path / "m.rule").write_text("a = X:1 and b = X:2")
    lines = "attribute a: one of X:0\nattribute b: one of X:0"
    read = obx.parse_spec(lines, ontologies=[tmp_path / "o.obo"])
    assert obx.Explainer(tmp_path / "m.rule", read).explain({"a": "X:1", "b": "X:2"}).prediction


def test_ids_with_dots_without_prefixes_and_of_the_past(tmp_path):
    (tmp_path / "o.obo").write_text(
        "ontology: x\n\n[Term]\nid: X:I5\n\n[Term]\nid: X:I5.9\nis_a: X:I5\nalt_id: X:428\n"
    )
    (tmp_path / "m.rule").write_text("s has X:I5.9")
    read = obx.parse_spec("attribute s: set of X:I5", ontologies=[tmp_path / "o.obo"])
    own = obx.Explainer(tmp_path / "m.rule", read)
    assert own.why_not({"s": "I5.9"}).changes == {"s": {"from": ["X:I5.9"], "to": []}}
    with pytest.warns(UserWarning, match="X:428 is a former id"):
        assert own.verify(query="X:428", prediction=True).holds


def test_a_class_named_no_may_end_a_definition():
    text = "attribute a: integer\nclass B\nclass C\nclass no\n"
    assert obx.parse_spec(text + "class A equivalent to B and no subclass of C").class_lines


def test_a_condition_may_name_a_code_in_any_way(tmp_path):
    lines = (
        "attribute p: one of 'houseplant'",
        "class Spiky",
        "p in {PS:0000102, 'echeveria'} -> Spiky",
    )
    own = with_rule('p = aloe or p = "PS_0000104"', tmp_path, *lines)
    assert own.explain({"p": "Aloe"}).explanations[0].terms == ("Spiky",)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("attribute t: set of 'sign' or missing", "a set is never missing"),
        ("attribute t: set of 'sing'", "unknown class 'sing'; did you mean"),
        ('attribute t "": integer', "a label cannot be empty"),
        ("s = 1 -> 'pest'", "s is a set of codes"),
        ("n has 'aphids' -> 'pest'", "n is no set of codes"),
        ("s has 'aloe' -> 'pest'", "“aloe” is no code at or below 'sign'"),
        ("no 'decay' -> 'pest'", "needs a line “absent below”"),
        ("at least 0 under 'decay' -> 'pest'", "a whole number from 1"),
        ("class A equivalent to 'pest' or 'decay'", "a definition has only “and” and “some”"),
        ("absent below 'sign'\nno 'pest' -> 'aphids'", "depends on its own absence"),
    ],
)
def test_a_bad_line(line, message):
    with pytest.raises(obx.SpecError, match=message):
        spec("attribute s: set of 'sign'", "attribute n: integer", line)


@pytest.mark.parametrize("name", ["no", "absent", "below", "filled", "set", "one", "under", "has"])
def test_a_new_word_is_still_a_name(name, tmp_path):
    text = f"attribute {name}: {{no, set}}\n{name} = no -> {name}\nreason {name} for true"
    (tmp_path / "m.rule").write_text(f"{name} = no and {name} in {{no}}")
    own = obx.Explainer(tmp_path / "m.rule", obx.parse_spec(text))
    assert own.verify({name: "no"}, f"{name} and {name} and [{name} = no]").holds


@pytest.mark.parametrize("name", ["not", "or"])
def test_a_connective_is_still_a_term(name, tmp_path):
    (tmp_path / "m.rule").write_text("a = 1")
    own = obx.Explainer(
        tmp_path / "m.rule", obx.parse_spec(f"attribute a: integer\na = 1 -> {name}")
    )
    assert own.verify({"a": 1}, f"{name} and {name}").holds
    assert own.verify({"a": 1}, name).holds


@pytest.fixture
def people(tmp_path):
    (tmp_path / "m.rule").write_text("age >= 65 or bmi >= 30")
    text = """
        attribute age "age in years": integer 0..120
        attribute bmi "body mass index": real 10..60
        class Heavy
        class bmi "old"
        age >= 65 -> bmi, takes some Drug
        bmi >= 35 -> Heavy
    """
    return obx.Explainer(tmp_path / "m.rule", obx.parse_spec(text))


def test_not_and_or_over_any_terms(people):
    assert people.verify(query="'old' or Heavy", prediction=True).holds
    verdict = people.verify(query="not (takes some (Drug) or [bmi >= 30])", prediction=False)
    assert verdict.holds and [caveat.kind for caveat in verdict.caveats] == ["absence"]
    assert not people.verify(query="not 'old' and not Heavy", prediction=False).holds
    with pytest.raises(obx.QueryError, match="cannot stand inside “some”"):
        people.verify(query="takes some (not Drug)", prediction=True)


def test_a_name_that_is_both_means_the_attribute(people):
    assert people.sensitivity("bmi").attributes == ("bmi",)
    assert people.sensitivity("'old'").attributes == ("age",)
    assert people.monotone("Heavy").holds
    assert (
        people.why_not({"age": 70, "bmi": 20}, frozen="<urn:obx:term#bmi>").status == "impossible"
    )
    with pytest.raises(obx.QueryError, match=r"unknown attribute Heavi.*did you mean Heavy"):
        people.sensitivity("Heavi")


def test_people_read_labels_and_programs_read_names(people):
    row = {"age": 40, "bmi": 31}
    results = (
        people.explain(row),
        people.why_not(row),
        people.sensitivity("bmi"),
        people.monotone("bmi"),
    )
    for result in results:
        assert "body mass index" in str(result) and "bmi" not in str(result)
        assert "body mass index" not in str(result.to_dict())


def test_a_column_named_by_an_id_does_not_hide_its_class(tmp_path):
    lines = "attribute `PS:0000023`: {0, 1}", "class Sick", "`PS:0000023` = 1 -> PS:0000023"
    own = with_rule("`PS:0000023` = 1", tmp_path, *lines, "PS:0000023 -> Sick")
    assert own.verify({"PS:0000023": 1}, "Sick and PS:0000020").holds


def test_check_counts_the_many_classes_that_have_just_one_column_below():
    lines = (
        f"attribute a{n}: {{0, 1}}\nclass C{n} subclass of P{n}\na{n} = 1 -> C{n}"
        for n in range(35)
    )
    text = str(obx.check(obx.parse_spec("\n".join(lines))))
    assert text.count("the same instances") == 30 and "likewise in 5 more groups" in text
