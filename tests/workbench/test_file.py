"""The file is the one truth, and others may change it."""

import os
import random

import pytest

import obx
from obx.workbench.line_changes import rebased
from obx.workbench.spec_file import ConflictError
from tests.workbench.clinic import ATTRIBUTES, TERMS, Clinic, has, values

ORIGINAL = ATTRIBUTES + TERMS
RENAMING = {"kind": "rename", "term": "Young", "label": "junior"}


@pytest.fixture
def clinic(tmp_path):
    return Clinic(tmp_path)


def test_a_missing_specification_starts_as_the_draft(tmp_path):
    clinic = Clinic(tmp_path, None)
    assert clinic.text.startswith("# A draft") and clinic.ask("state")["outline"]["terms"]
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "clinic.obx",
        "model.skops",
        "rows.csv",
    ]


def test_a_preview_saves_nothing(clinic):
    assert clinic.told("preview", edit=RENAMING)["proposal"]["lines"] == [
        {"old": ['class Young "under 30"\n'], "new": ['class Young "junior"\n']}
    ]
    assert clinic.text == ORIGINAL and not clinic.ask("state")["done"]


def test_many_steps_are_undone_and_done_again(clinic):
    texts = [ORIGINAL, *(clinic.move("Older", age) for age in range(35, 48))]
    for text in reversed(texts[:-1]):
        clinic.step("undo")
        assert clinic.text == text
    for text in texts[1:]:
        clinic.step("redo")
        assert clinic.text == text
    clinic.step("undo")
    clinic.keep(**RENAMING)
    with pytest.raises(obx.QueryError):
        clinic.step("redo")


def test_a_change_from_outside_is_picked_up_and_never_overwritten(clinic):
    revision = clinic.told("preview", edit=RENAMING)["proposal"]["revision"]
    clinic.path.write_text(outside := ORIGINAL + "pulse > 5 -> Fast\n")
    with pytest.raises(ConflictError):
        clinic.ask("keep", revision=revision, edit=RENAMING)
    assert clinic.text == outside and clinic.ask("term", term="Fast")
    assert clinic.keep(**RENAMING) == outside.replace("under 30", "junior")


def test_a_change_at_the_last_moment_is_not_overwritten(clinic, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: clinic.path.write_text(ORIGINAL + "# mine\n"))
    with pytest.raises(ConflictError):
        clinic.keep(**RENAMING)
    assert clinic.text.endswith("# mine\n") and len(list(clinic.path.parent.iterdir())) == 3


def test_undo_keeps_what_was_changed_from_outside(clinic):
    clinic.keep(**RENAMING)
    clinic.move("Older", 45)
    clinic.path.write_text("# mine\n" + clinic.text.replace("age >= 45", "age >= 46"))
    outside = clinic.text
    with pytest.raises(obx.QueryError, match="passed over"):
        clinic.step("undo")
    clinic.step("undo")
    assert clinic.text == outside.replace("junior", "under 30")


def test_undo_does_not_break_a_line_from_outside(clinic):
    outside = "reason Fast for 1\n" + clinic.name("fast", values("pulse", low="7"), has("Older"))
    clinic.path.write_text(outside)
    with pytest.raises(obx.QueryError, match="unknown class Fast"):
        clinic.step("undo")
    assert clinic.text == outside


def test_typed_text_is_merged_with_a_change_from_outside(clinic):
    clinic.path.write_text(outside := ORIGINAL.replace("under 30", "junior"))
    with pytest.raises(obx.QueryError, match="also been changed elsewhere"):
        clinic.keep("text", original=ORIGINAL, typed=ORIGINAL.replace("under 30", "young"))
    assert clinic.keep("text", original=ORIGINAL, typed=ORIGINAL + "# end\n") == outside + "# end\n"


def test_a_file_with_errors_can_be_mended_as_text(tmp_path):
    clinic = Clinic(tmp_path, broken := ORIGINAL.replace("age < 30", "agee < 30"))
    state = clinic.ask("state")
    assert state["outline"] is None and state["problems"][0]["line"] == 9
    edit = {"kind": "text", "original": broken, "typed": ORIGINAL}
    assert clinic.told("preview", edit=edit)["figures"]["before"] is None
    assert clinic.step("keep", edit=edit)["outline"]


def test_a_file_that_cannot_be_read_is_not_written(clinic):
    clinic.path.write_bytes(b"# \xe9\n")
    assert "not UTF-8" in clinic.ask("state")["problems"][0]["message"]
    with pytest.raises(obx.FileError):
        clinic.keep("text", original=ORIGINAL, typed=ORIGINAL + "#")
    assert clinic.path.read_bytes() == b"# \xe9\n"


def test_a_link_and_the_files_mode_stay(clinic):
    target = clinic.path.rename(clinic.path.with_name("real.obx"))
    target.chmod(0o640)
    clinic.path.symlink_to(target)
    clinic.keep(**RENAMING)
    assert clinic.path.is_symlink() and "junior" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o640


def test_a_changed_ontology_is_picked_up(tmp_path):
    declared = "<urn:c#A> a <http://www.w3.org/2002/07/owl#Class> ."
    (tmp_path / "c.ttl").write_text(declared)
    clinic = Clinic(tmp_path, f'ontology "c.ttl"\n{ATTRIBUTES}age > 40 -> A')
    revision = clinic.ask("revision")
    labelled = '<urn:c#A> <http://www.w3.org/2000/01/rdf-schema#label> "aged" .'
    (tmp_path / "c.ttl").write_text(declared + labelled)
    assert clinic.ask("revision") != revision and clinic.ask("term", term="A")["label"] == "aged"


@pytest.mark.parametrize("seed", range(5))
def test_changes_merge_just_if_they_are_to_different_lines(seed):
    chance = random.Random(seed)
    base = [f"{number}\n" for number in range(8)]

    def text(changes):
        return "".join(changes.get(number, line) for number, line in enumerate(base))

    for _ in range(100):
        one, other = chance.randrange(8), chance.randrange(8)
        ours = {one: chance.choice(["", "ours\n", "ours\nmore\n"])}
        theirs = {other: chance.choice(["theirs\n", "their\nlines\n"])}
        expected = None if one == other else text(ours | theirs)
        assert rebased(text({}), text(ours), text(theirs)) == expected


def test_a_form_that_began_before_a_change_to_its_own_line_is_refused(clinic):
    edit = {"kind": "redefine", "term": "Older", "condition": {"parts": [values("age", low="55")]}}
    clinic.path.write_text(ORIGINAL.replace("age >= 50", "age >= 50 and pulse > 1"))
    with pytest.raises(obx.QueryError, match="would be overwritten"):
        clinic.step("keep", edit=edit, seen=ORIGINAL)
    clinic.path.write_text(outside := ORIGINAL.replace("age < 30", "age < 29"))
    clinic.step("keep", edit=edit, seen=ORIGINAL)
    assert clinic.text == outside.replace("age >= 50", "age >= 55")


def test_undo_in_a_file_with_no_last_line_ending(tmp_path):
    clinic = Clinic(tmp_path, ORIGINAL.rstrip())
    clinic.path.write_text(clinic.name("fast", values("pulse", low="7")) + "# mine")
    clinic.step("undo")
    assert clinic.text == ORIGINAL + "# mine\n"


def test_undo_brings_back_no_contradiction_and_a_mended_ontology_is_seen(tmp_path):
    owl, file = "http://www.w3.org/2002/07/owl#", tmp_path / "c.ttl"
    file.write_text("broken")
    clinic = Clinic(tmp_path, f'ontology "c.ttl"\n{ATTRIBUTES}age > 40 -> A\nage > 30 -> B\n')
    revision = clinic.ask("revision")
    file.write_text(classes := f"<urn:c#A> a <{owl}Class> . <urn:c#B> a <{owl}Class> .")
    assert clinic.ask("revision") != revision
    text = clinic.keep("delete", term="B")
    file.write_text(f"{classes} <urn:c#A> <{owl}disjointWith> <urn:c#B> .")
    with pytest.raises(obx.QueryError, match="That cannot be"):
        clinic.step("undo")
    assert clinic.text == text
