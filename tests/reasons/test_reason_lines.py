"""`reason` lines choose a class's reasons and word them, wherever reasons are given."""

import pandas as pd
import pytest

import obx
from obx.base.deadline import NO_DEADLINE
from obx.reasons.by_rule.choosing import chooser_for
from obx.reasons.options import ReasonOptions
from obx.reasons.short_rule import part_fields
from tests.reasons.loans import BAD_ROW, SPEC, Scorecard, loans

ROWS = loans()
LINES = """
reason VeryLate "Serious arrears" code "07" for refused
reason Tenant code 012 for refused
"""


@pytest.fixture
def rule(tmp_path):
    (tmp_path / "m.rule").write_text(
        "late + debt - income - years >= 3 or late >= 2 and home = rent"
    )
    return tmp_path / "m.rule"


def explainer_of(rule, lines=LINES):
    return obx.Explainer(rule, obx.parse_spec(SPEC + lines), ROWS, classes=["granted", "refused"])


def test_the_notice():
    spec = obx.parse_spec(SPEC + LINES)
    explainer = obx.Explainer(Scorecard(), spec, ROWS, proofs=False, classes=["granted", "refused"])
    result = explainer.reasons(BAD_ROW | {"debt": 5, "years": 3}, method="effect")
    assert " ".join(str(result).split()) == (
        "Decision: refused Score: 0.96 The main reasons: 1. Serious arrears (code 07) late is 3 "
        "2. rents a home (code 012) home is rent If late were 0 and home were own, and all else "
        "were the same, the decision would be granted."
    )
    assert [reason.code for reason in result.reasons] == ["07", "012"]


@pytest.mark.parametrize("method", ["rule", "effect"])
def test_only_the_listed_terms_are_given_for_their_class(rule, method):
    table = explainer_of(rule).reasons_table(ROWS[:60], method=method)
    given = table["query"].str.split(" and ").groupby(table.prediction).sum()
    assert set(given["refused"]) - {"Thing"} == {"VeryLate", "Tenant"}
    assert set(given["granted"]) - {"Thing", "VeryLate", "Tenant"}


def test_one_wording_is_given_once():
    lines = 'reason Late "Poor record" for 1\nreason Indebted "Poor record" for 1'
    explainer = obx.Explainer(Scorecard(), obx.parse_spec(SPEC + lines), ROWS, proofs=False)
    assert len(explainer.reasons(BAD_ROW, method="effect").reasons) == 1


def test_a_condition_that_is_exactly_a_term_is_shown_as_the_term():
    """The term's formula mentions `noise` too, so only a solver sees that they are equal."""
    spec = "class Both subclass of VeryLate\nlate >= 2 and noise >= 2 -> Both\n"
    explainer = obx.Explainer(
        lambda r: r.late >= 2, obx.parse_spec(SPEC + spec), ROWS, proofs=False
    )
    chooser = chooser_for(explainer._context, ReasonOptions(), NO_DEADLINE)
    as_given = {
        part_fields(explainer._context, part).query: chooser._as_term(part, predicted=1).term
        for part in chooser.split.parts
        if not part.term
    }
    assert as_given["[late >= 2]"].iri.endswith("VeryLate") and as_given["[late >= 3]"] is None


def test_the_summary_the_graph_and_the_report_have_the_codes(rule, tmp_path):
    explainer, rows = explainer_of(rule), ROWS[:40]
    table = explainer.reasons_table(rows, method="effect")
    refused = table[table.prediction == "refused"]
    codes = pd.concat([refused.code_1, refused.code_2]).value_counts()

    summary = explainer.summary(rows, method="effect")
    counted = summary.classes[1].reasons
    assert {reason.code: reason.rows for reason in counted} == codes.to_dict()
    assert {r.code: r.first for r in counted if r.first} == refused.code_1.value_counts().to_dict()
    gaps = refused.unnamed.str.split(", ").explode().value_counts().to_dict()
    assert summary.classes[1].unnamed == gaps and "Serious arrears (code 07)" in str(summary)

    query = """SELECT ?i ?code {
        ?row obx:index ?i; obx:reason [obx:rank 1; obx:code ?code; obx:effect ?effect]
    }"""
    firsts = explainer.sparql(query, rows, method="effect")
    assert dict(zip(firsts.i, firsts.code, strict=True)) == refused.code_1.dropna().to_dict()

    explainer.report(rows, tmp_path / "r.html", method="effect", suggest_for=0, prove=1)
    assert "Serious arrears (code 07)" in (tmp_path / "r.html").read_text()


def test_check_warns_of_what_no_reason_covers(rule):
    spec = obx.parse_spec(SPEC + LINES + "class Unmapped\nreason Unmapped for refused")
    remarks = obx.check(spec, rule, classes=["granted", "refused"]).remarks
    uncovered = [remark.message.split()[0] for remark in remarks if remark.kind == "uncovered"]
    assert uncovered == ["debt", "income", "years"]
    assert [remark.kind for remark in remarks].count("never_given") == 1
    assert not [
        own for own in obx.check(obx.parse_spec(SPEC), rule).remarks if own.kind == "uncovered"
    ]


def test_check_finds_in_a_table_the_values_that_no_reason_covers(rule):
    lines = "late = 0 -> Punctual\nreason Punctual for 1\nreason Indebted for 1"
    checked = (obx.check(obx.parse_spec(SPEC + lines), rule, data) for data in (None, ROWS))
    alone, with_rows = (" ".join(own.message for own in each.remarks) for each in checked)
    assert "late" not in alone and "late counts for more than any reason" in with_rows


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reason Lat for refused", "did you mean Late"),
        ("reason Late for denied", "no class denied; it has granted, refused"),
        ('reason Late "x"', "expected 'code', 'for'"),
        ("reason Late for refused\nreason Late code A for refused", "already made this term"),
        ("reasons Late for refused", "did you mean reason"),
    ],
)
def test_a_wrong_line_is_named(rule, line, message):
    with pytest.raises(obx.SpecError, match=message) as raised:
        explainer_of(rule, line)
    assert raised.value.problems[0].place.line > SPEC.count("\n")


def test_the_new_words_are_still_names():
    spec = obx.parse_spec("""
        attribute reason: integer 0..9
        attribute code: {for, reason}
        reason > 3 -> reason, code, for
        code = for -> Other
        Reason code "a -> b # c" CODE x-1 FOR 1, "two"
        reason for for true
    """)
    read = [(spec.ontology.spell(o.term), o.text, o.code, o.prediction) for o in spec.reason_lines]
    assert read == [
        ("code", "a -> b # c", "x-1", 1),
        ("code", "a -> b # c", "x-1", "two"),
        ("for", None, None, True),
    ]
