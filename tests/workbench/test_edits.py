"""Each edit changes the lines concerned, and nothing else."""

import pytest

import obx
from tests.workbench.clinic import ATTRIBUTES, PATIENTS, TERMS, Clinic, has, values

ORIGINAL = ATTRIBUTES + TERMS
ONTOLOGY = """@prefix : <urn:c#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:Fast a owl:Class ; rdfs:label "tachycardia" ; skos:altLabel "racing heart" .
:Slow a owl:Class ; rdfs:label "bradycardia" ; owl:disjointWith :Fast .
"""
WITH_ONTOLOGY = f"ontology \"c.ttl\"\n{ATTRIBUTES}pulse >= 7 -> Fast\npulse < 3 -> 'bradycardia'\n"


@pytest.fixture
def clinic(tmp_path):
    return Clinic(tmp_path)


@pytest.fixture
def cardiology(tmp_path):
    (tmp_path / "c.ttl").write_text(ONTOLOGY)
    return Clinic(tmp_path, WITH_ONTOLOGY)


def rows_with(clinic, term):
    return sum(clinic.ask("term", term=term)["rows"])


def test_a_new_term_is_two_lines_at_the_end(clinic):
    parts = (
        values("pulse", low="2", high="7", high_sign="<="),
        values("smokes", categories=['"a lot"']),
    )
    text = clinic.name(' "heavy"  smoker # 1', *parts, parent="Smoker")
    assert text == ORIGINAL + (
        '\nclass HeavySmoker1 "\\"heavy\\" smoker # 1" subclass of Smoker\n'
        'pulse >= 2 and pulse <= 7 and smokes = "a lot" -> HeavySmoker1\n'
    )
    expected = PATIENTS.pulse.between(2, 7) & (PATIENTS.smokes == "a lot")
    assert rows_with(clinic, "HeavySmoker1") == expected.sum()


@pytest.mark.parametrize("needed", [None, 1, 2])
def test_terms_combine_and_come_back_as_the_same_controls(clinic, needed):
    parts = has("Older"), has("Smoker", False), values("pulse", low="3", high="8")
    clinic.name("mixed", *parts, needed=needed)
    met = sum([PATIENTS.age >= 50, PATIENTS.smokes == "no", PATIENTS.pulse.between(3, 7)])
    expected = (met >= (needed or 3)).sum()
    term = clinic.ask("term", term="Mixed")
    assert sum(term["rows"]) == sum(clinic.ask("count", condition=term["form"])["rows"]) == expected
    assert term["form"]["needed"] == needed and len(term["form"]["parts"]) == 3


@pytest.mark.parametrize("label", ["not", "Class", "at", "3 × more", "age", "עישון", "!!!", "true"])
def test_any_label_gives_a_term_that_others_can_build_on(clinic, label):
    clinic.name(label, values("pulse", low="5"))
    (term,) = (own for own in clinic.ask("state")["outline"]["terms"] if own["label"] == label)
    clinic.name("built", has(term["id"]), has("Older"))
    assert rows_with(clinic, "Built") == ((PATIENTS.pulse >= 5) & (PATIENTS.age >= 50)).sum()


@pytest.mark.parametrize(
    ("label", "parts", "cause"),
    [
        (" ", [values("age", low="40")], "Give the term a name"),
        ("UNDER 30", [values("age", low="40")], "There is a term “under 30” already"),
        ("x", [], "Choose an attribute or a term"),
        ("x", [values("age")], "Choose some values of age"),
        ("x", [values("age", low="1 or true")], "is not a number"),
        ("x", [values("age", low="50", high="40")], "No possible case fits"),
        ("x", [has("Young"), has("Older")], "No possible case fits"),
        ("x", [values("age", low="5")], "Every possible case fits"),
        ("x", [values("smokes", categories=["no} or true"])], "has no value"),
        ("x", [has("Gone")], "no term Gone"),
    ],
)
def test_a_senseless_term_is_refused_with_the_cause(clinic, label, parts, cause):
    with pytest.raises(obx.ObxError, match=cause):
        clinic.name(label, *parts)
    assert clinic.text == ORIGINAL


def test_a_contradiction_is_refused_without_syntax(cardiology):
    with pytest.raises(obx.InconsistentSpecError) as refusal:
        cardiology.name("calm", values("pulse", low="7", high="8"), parent="Slow")
    (problem,) = refusal.value.problems
    assert problem.message.startswith("A case whose pulse is 7 would have ")
    assert "“calm” is a kind of “bradycardia”" in problem.message
    assert "->" not in problem.message and ".obx" not in problem.message
    assert cardiology.text == WITH_ONTOLOGY


def test_a_contradiction_through_a_definition_is_refused_too(tmp_path):
    text = ORIGINAL + "class Never equivalent to Young and Older subclass of Nothing\n"
    with pytest.raises(obx.InconsistentSpecError, match="A case whose age is"):
        Clinic(tmp_path, text).move("Young", 55, alone=True)


def test_a_class_is_found_by_a_synonym_and_mapped_to(cardiology):
    (found,) = cardiology.ask("search", typed="Heart rac")["classes"]
    assert (found["label"], found["matched"]) == ("tachycardia", "racing heart")
    assert cardiology.ask("search", typed="tachicardia")["classes"][0]["id"] == "Fast"
    condition = {"parts": [values("pulse", low="5"), has("Slow", False)]}
    text = cardiology.keep("map", term=found["id"], condition=condition)
    assert text == WITH_ONTOLOGY + "\npulse >= 5 and not Slow -> Fast\n"


def test_a_shared_cut_moves_in_every_term_and_in_the_label(clinic):
    edit = clinic.cut_edit("Older", 45)
    counts = [sum(use["rows"]) for use in clinic.ask("count_under_cut", edit=edit)["uses"]]
    assert counts == [PATIENTS.age.between(30, 44).sum(), (PATIENTS.age >= 45).sum()]
    assert clinic.keep(**edit) == ORIGINAL.replace("50", "45").replace("49", "44")


def test_a_cut_may_move_alone(clinic):
    assert clinic.move("Young", 25, alone=True) == ORIGINAL.replace("< 30", "< 25").replace(
        "under 30", "under 25"
    )
    with pytest.raises(obx.QueryError, match="whole number"):
        clinic.move("Young", 25.5)


@pytest.mark.parametrize(
    ("lines", "index", "number", "expected"),
    [
        ("25 <= age < 30 -> T", 0, 22, "22 <= age < 30 -> T"),
        ("age - 30 > -5 -> T", 0, 2.5, "age - 30 > 2.5 -> T"),
        ("age - pulse ≥ 30 -> T", 0, -1, "age - pulse ≥ -1 -> T"),
        ("10 * pulse >= 2 * age -> T", 0, 1.5, "10 * pulse >= 1.5 * age -> T"),
        ("define old = age > 40\nold -> T", 0, 44, "define old = age > 44\nold -> T"),
        ("(age > 40 # a\n and pulse > 4) -> T", 1, 5, "(age > 40 # a\n and pulse > 5) -> T"),
        ("age > 40 -> T\nage >= 40 -> U", 0, 50, "age > 50 -> T\nage >= 40 -> U"),
        (
            'pulse > 2 -> T\nreason T "Pulse over 2." code 2 for 1',
            0,
            3,
            'pulse > 3 -> T\nreason T "Pulse over 3." code 2 for 1',
        ),
        (
            'class T "under 50"\nage <= 49 -> T',
            0,
            39,
            'class T "under 40"\nage <= 39 -> T',
        ),
        (
            'class T "stage 2: over 2"\npulse > 2 -> T',
            0,
            3,
            'class T "stage 2: over 2"\npulse > 3 -> T',
        ),
    ],
)
def test_cuts_in_other_spellings(tmp_path, lines, index, number, expected):
    assert Clinic(tmp_path, ATTRIBUTES + lines).move("T", number, index) == ATTRIBUTES + expected


def test_renaming_changes_the_label_and_its_uses(tmp_path):
    clinic = Clinic(tmp_path, ORIGINAL + "reason 'under 30' for 0\n")
    assert clinic.keep("rename", term="Young", label="junior") == (
        ORIGINAL.replace("under 30", "junior") + "reason Young for 0\n"
    )
    assert 'class Smoker "smoker" subclass' in clinic.keep("rename", term="Smoker", label="smoker")
    assert clinic.keep("rename", term="Middle", label="mid").endswith('class Middle "mid"\n')


def test_a_class_of_the_ontology_is_renamed_by_a_label_line(cardiology):
    cardiology.keep("rename", term="Slow", label="slow")
    text = cardiology.keep("rename", term="Slow", label="slow pulse")
    assert text == WITH_ONTOLOGY + '\nlabel Slow "slow pulse"\n'
    assert cardiology.ask("term", term="Slow")["label"] == "slow pulse"


def test_another_parent_and_another_condition(clinic):
    clinic.keep("remove parent", term="Older", parent="AtRisk")
    clinic.keep("add parent", term="Young", parent={"id": "AtRisk"})
    text = clinic.keep("redefine", term="Older", condition={"parts": [values("age", low="55")]})
    assert text == (
        ORIGINAL.replace('more" subclass of AtRisk', 'more"')
        .replace('"under 30"', '"under 30" subclass of AtRisk')
        .replace("age >= 50", "age >= 55")
    )
    with pytest.raises(obx.QueryError, match="“under 30” is itself a kind of “AtRisk”"):
        clinic.keep("add parent", term="AtRisk", parent={"id": "Young"})


def test_one_of_several_heads_gets_a_line_of_its_own(tmp_path):
    clinic = Clinic(tmp_path, ATTRIBUTES + "(age > 40 or pulse > 8) -> A, B # both\n")
    text = clinic.keep("redefine", term="A", condition={"parts": [values("age", low="55")]})
    assert text == ATTRIBUTES + "(age > 40 or pulse > 8) -> B # both\nage >= 55 -> A\n"


def test_a_condition_that_starts_or_ends_with_a_bracket_is_replaced_whole(tmp_path):
    clinic = Clinic(tmp_path, ATTRIBUTES + "(age > 40) or (pulse > 8 # fast\n) -> A\n")
    text = clinic.keep("redefine", term="A", condition={"parts": [values("age", low="55")]})
    assert text == ATTRIBUTES + "# fast\nage >= 55 -> A\n"


def test_deleting_keeps_comments_and_moves_kinds_up(tmp_path):
    more = 'class Oldest subclass of Older\nage > 57 -> Oldest, Older\nreason Older "Age" for 1\n'
    clinic = Clinic(tmp_path, ORIGINAL + more)
    notes = clinic.told("preview", edit={"kind": "delete", "term": "Older"})["proposal"]["notes"]
    assert "only listed reason for 1" in notes[0] and "becomes a kind of “AtRisk”" in notes[1]
    assert clinic.keep("delete", term="Older") == (
        ORIGINAL.replace('class Older "aged 50 or more" subclass of AtRisk   ', "").replace(
            "age >= 50 -> Older  ", ""
        )
        + "class Oldest subclass of AtRisk\nage > 57 -> Oldest\n"
    )


@pytest.mark.parametrize(
    "line",
    [
        "not Young -> T",
        "class T equivalent to Young and Smoker",
        "pulse > 4 -> T\nclass T subclass of r some Young",
    ],
)
def test_a_term_that_another_is_built_from_stays(tmp_path, line):
    clinic = Clinic(tmp_path, ORIGINAL + line)
    assert [own["id"] for own in clinic.ask("term", term="Young")["built_from_it"]] == ["T"]
    with pytest.raises(obx.QueryError, match="“T” is built from “under 30”"):
        clinic.keep("delete", term="Young")


def test_wordings_and_codes_change_for_one_class_only(tmp_path):
    lines = 'reason Older "Age" for 0, 1\nreason Smoker for 1 # required\nreason Middle for 1\n'
    clinic = Clinic(tmp_path, ATTRIBUTES + lines + TERMS)
    changes = [
        {"term": "Older", "is_given": True, "wording": "Your age", "code": "07"},
        {"term": "Smoker", "is_given": True, "code": "A 1"},
        {"term": "Middle", "is_given": False},
    ]
    assert clinic.keep("reasons", prediction=1, changes=changes) == (
        f'{ATTRIBUTES}reason Older "Age" for 0\nreason Smoker code "A 1" for 1 # required\n'
        f'reason Older "Your age" code "07" for 1\n{TERMS}'
    )
    given = {
        r
        for row in clinic.ask("rows", term=None, prediction=1, start=0)["rows"]
        for r in row["reasons"]
    }
    assert given == {"Your age (code 07)", "Smoker (code A 1)"}


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_line_endings_and_the_byte_order_mark_stay(tmp_path, newline):
    def saved(text):
        return "\ufeff" + text.replace("\n", newline)

    text = ORIGINAL + "(pulse > 1 and\n pulse < 5) -> Calm"
    clinic = Clinic(tmp_path, saved(text))
    text = text.replace("< 5", "< 6")
    assert clinic.move("Calm", 6, index=1) == saved(text)
    text += '\n\nclass Fast "fast"\npulse >= 8 -> Fast\n'
    assert clinic.name("fast", values("pulse", low="8")) == saved(text)
    assert clinic.ask("state")["text"] == text
    assert clinic.keep("text", original=text, typed="# Top\n" + text) == saved("# Top\n" + text)


def test_the_text_is_checked_line_by_line(clinic):
    errors = clinic.ask("check_text", text=ORIGINAL + "agee > 3 -> T\nage >")["errors"]
    last = ORIGINAL.count("\n")
    assert [own["line"] for own in errors] == [last + 1, last + 2]
    with pytest.raises(obx.SpecError, match="did you mean age"):
        clinic.keep("text", original=ORIGINAL, typed=ORIGINAL + "agee > 3 -> T")


def test_a_parent_is_added_beside_the_others_and_may_be_new(clinic):
    text = clinic.keep("add parent", term="Smoker", parent={"label": "bad habit"})
    assert text == (
        ORIGINAL.replace("Smoker subclass of AtRisk", "Smoker subclass of AtRisk, BadHabit")
        + '\nclass BadHabit "bad habit"\n'
    )


def test_a_cut_cannot_pass_the_other_end_of_its_neighbour(clinic):
    with pytest.raises(obx.QueryError, match="No possible case would have “Middle”"):
        clinic.move("Young", 55)


def test_a_term_cannot_be_narrowed_by_way_of_itself(clinic):
    condition = {"parts": [has("Older"), values("pulse", low="5")]}
    with pytest.raises(obx.QueryError, match="No possible case would have “aged 50 or more”"):
        clinic.keep("redefine", term="Older", condition=condition)


def test_a_name_that_may_have_become_false_is_pointed_out_and_can_be_typed(tmp_path):
    clinic = Clinic(tmp_path, ORIGINAL + 'class Both "smoker over 49"\nOlder and Smoker -> Both')
    edit = {**clinic.cut_edit("Older", 45), "labels": {"Older": "senior"}}
    notes = clinic.told("preview", edit=edit)["proposal"]["notes"]
    assert notes[0] == "“aged 50 or more” becomes “senior”."
    assert notes[1].startswith("Other cases will count as “smoker over 49”.")


def test_a_number_in_the_ontologys_label_is_no_cut(tmp_path):
    (tmp_path / "c.ttl").write_text(ONTOLOGY.replace("tachycardia", "type 7"))
    assert Clinic(tmp_path, WITH_ONTOLOGY).move("Fast", 8) == WITH_ONTOLOGY.replace("7", "8")


def test_every_label_of_a_draft_stays_true_when_its_cut_moves(tmp_path):
    clinic = Clinic(tmp_path, None)
    drafted = [
        own for own in clinic.ask("state")["outline"]["terms"] if "pulse under" in own["label"]
    ]
    clinic.move(drafted[0]["id"], 1)
    moved = clinic.ask("term", term=drafted[0]["id"])
    assert (moved["label"], moved["conditions"]) == ("pulse under 1", ["pulse is under 1"])


def test_a_new_word_for_the_cases_of_an_own_term_renames_that(clinic):
    text = clinic.name("junior", values("age", high="29", high_sign="<="), parent="AtRisk")
    assert text == ORIGINAL.replace('"under 30"', '"junior" subclass of AtRisk')


def test_a_term_that_is_renamed_that_way_does_not_become_its_own_parent(clinic):
    with pytest.raises(obx.QueryError, match="cannot be a kind of itself"):
        clinic.name("junior", values("age", high="30"), parent="Young")


def test_a_new_word_that_reasons_would_not_use_is_pointed_out(cardiology):
    terms = [{"label": "racing", "condition": {"parts": [values("pulse", low="7")]}}]
    (note,) = cardiology.told("preview", edit={"kind": "name", "terms": terms})["proposal"]["notes"]
    assert "reasons will use that instead of “racing”" in note and "“tachycardia”" in note


@pytest.mark.parametrize("condition", ["not (Young)", "(Young) and pulse > 3", "(age) > (35)"])
def test_a_bracketed_word_at_either_end_of_a_condition(tmp_path, condition):
    clinic = Clinic(tmp_path, f"{ORIGINAL}  {condition}  -> T")
    assert clinic.ask("term", term="T")["form"]
    text = clinic.keep("redefine", term="T", condition={"parts": [values("pulse", low="2")]})
    assert text == ORIGINAL + "  pulse >= 2  -> T"
