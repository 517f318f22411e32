"""Each figure and claim of the workbench, against the model's own predictions for everyone."""

import random

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.neural_network import MLPClassifier

import obx
from obx.api import Setup
from obx.api.rows import TableFile
from obx.api.workbenches import open_workbench
from obx.base.deadline import Cancellation
from tests.workbench.clinic import EVERYONE, PATIENTS, Clinic, has, model, values

FAMILIES = ["tree", "xgboost", "logistic"]

MEANINGS = {
    "Young": lambda rows: rows.age < 30,
    "Middle": lambda rows: rows.age.between(30, 49),
    "Older": lambda rows: rows.age >= 50,
    "Smoker": lambda rows: rows.smokes != "no",
    "AtRisk": lambda rows: (rows.age >= 50) | (rows.smokes != "no"),
}


def meeting(proof, rows):
    """The rows that fit a proof, as its words read."""
    fits = pd.Series(True, rows.index)
    for term in proof["terms"]:
        fits &= MEANINGS[term["id"]](rows)
    for words in proof["conditions"]:
        name, rest = words.split(" ", 1)
        fits &= _meeting_words(rows[name], rest)
    return fits


def _meeting_words(column, words):
    if words.startswith("other than "):
        return ~_meeting_words(column, words.removeprefix("other than "))
    if column.name == "smokes":
        return column.isin(words.split(" or "))
    test = words.replace("up to ", "x <= ").replace("from ", "x >= ")
    test = test.replace("over ", "x > ").replace("under ", "x < ")
    if " to " in test:
        low, high = test.split(" to ")
        test = (
            f"{low if 'x' in low else 'x >= ' + low} and {high if 'x' in high else 'x <= ' + high}"
        )
    return column.to_frame("x").eval(test if "x" in test else f"x == {test}")


@pytest.mark.parametrize("family", FAMILIES)
def test_the_proved_share_is_that_of_exhaustion(tmp_path, family):
    clinic = Clinic(tmp_path, family=family)
    figures = clinic.told("overview")["figures"]
    everyone, own = model(family).predict(EVERYONE), model(family).predict(PATIENTS)
    of_everyone, of_patients = (
        np.array([meaning(rows) for meaning in MEANINGS.values()]).T
        for rows in (EVERYONE, PATIENTS)
    )
    is_proved = np.array(
        [
            (everyone[(of_everyone >= terms).all(axis=1)] == predicted).all()
            for terms, predicted in zip(of_patients, own, strict=True)
        ]
    )
    for predicted, counts in enumerate(figures["classes"]):
        assert counts["proved"] == is_proved[own == predicted].sum()
        assert counts["proved"] + counts["measured"] + counts["short"] == (own == predicted).sum()
    assert is_proved.any() and figures["worst"]
    assert not any(is_proved[row["number"]] for row in figures["worst"])
    standings = [clinic.ask("row", number=n, changes={})["standing"] for n in range(20)]
    assert [standing == "proved" for standing in standings] == is_proved[:20].tolist()
    gap = figures["attributes"][0]
    assert (gap["name"], gap["has_terms"]) == ("pulse", False) and gap["unnamed"] > 0


@pytest.mark.parametrize("family", FAMILIES)
def test_beliefs_are_judged_as_exhaustion_does(tmp_path, family):
    clinic, chance = Clinic(tmp_path, family=family), random.Random(0)
    everyone, own = model(family).predict(EVERYONE), model(family).predict(PATIENTS)
    reasons = set()
    for _ in range(25):
        chosen = {term: chance.random() < 0.7 for term in chance.sample(sorted(MEANINGS), 2)}
        goal = chance.randrange(2)
        fits, fitting = (
            np.all([MEANINGS[term](rows) == is_had for term, is_had in chosen.items()], axis=0)
            for rows in (EVERYONE, PATIENTS)
        )
        condition = {"parts": [has(*pair) for pair in chosen.items()]}
        found = clinic.told("belief", condition=condition, prediction=goal)

        exceptions = np.flatnonzero(fitting & (own != goal)).tolist()
        assert found["measured"]["rows"] == fitting.sum()
        assert found["measured"]["agreeing"] == fitting.sum() - len(exceptions)
        assert [row["number"] for row in found["measured"]["exceptions"]] == exceptions[:20]
        expected = "proved" if (everyone[fits] == goal).all() else "counterexample"
        reasons.add(found["verdict"]["reason"])
        assert found["verdict"]["reason"] == (expected if fits.any() else "no_instance")
        if expected == "counterexample":
            proof = found["addition"]["proof"]
            assert found["addition"]["is_impossible"] == (goal not in everyone[fits]) == (not proof)
            if proof:
                assert set(everyone[fits & meeting(proof, EVERYONE)]) == {goal}
                assert proof["rows"] == (fitting & meeting(proof, PATIENTS)).sum()
    assert reasons == {"proved", "counterexample", "no_instance"}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_changed_row_gets_the_models_prediction_and_a_true_proof(tmp_path, family):
    clinic, everyone = Clinic(tmp_path, family=family), model(family).predict(EVERYONE)
    for number in range(12):
        asked = {"number": number, "changes": {"pulse": str(number % 10), "smokes": '"a lot"'}}
        row = PATIENTS[number : number + 1].assign(pulse=number % 10, smokes="a lot")
        (predicted,) = model(family).predict(row)
        assert clinic.ask("row", **asked)["predicted"] == predicted
        proof = clinic.told("prove", **asked)["proved"]["proof"]
        assert meeting(proof, row).all() and set(everyone[meeting(proof, EVERYONE)]) == {predicted}
    with pytest.raises(obx.DataError, match="pulse"):
        clinic.ask("row", number=0, changes={"pulse": "10"})


def test_the_changed_rows_are_those_of_two_new_explainers(tmp_path):
    clinic = Clinic(tmp_path, family="xgboost")

    def reasons():
        explainer = obx.Explainer(model("xgboost"), clinic.path, PATIENTS)
        found = (explainer.reasons(row, method="effect") for _, row in PATIENTS.iterrows())
        return [[reason.label for reason in own.reasons] for own in found]

    before = reasons()
    clinic.told("overview")
    edit = clinic.cut_edit("Older", 44)
    changed = clinic.told("preview", edit=edit)["figures"]["changed"]
    clinic.keep(**edit)
    pairs = enumerate(zip(before, reasons(), strict=True))
    expected = [(number, old, new) for number, (old, new) in pairs if old != new]
    assert [(own["number"], own["before"], own["reasons"]) for own in changed["rows"]] == expected
    assert changed["count"] == len(expected) > 0


def test_after_many_edits_the_figures_are_those_of_a_new_workbench(tmp_path):
    clinic = Clinic(tmp_path, family="xgboost")
    for edit in (
        lambda: clinic.name("fast", values("pulse", low="6"), parent="AtRisk"),
        lambda: clinic.move("Older", 44),
        lambda: clinic.keep("text", original=clinic.text, typed=clinic.text + "assume age > 24\n"),
        lambda: clinic.keep("reasons", prediction=1, changes=[{"term": "Fast", "is_given": True}]),
        lambda: clinic.keep("delete", term="Smoker"),
    ):
        clinic.told("overview")
        edit()
    (tmp_path / "new").mkdir()
    new = Clinic(tmp_path / "new", clinic.text, "xgboost")
    assert clinic.told("overview")["figures"] == new.told("overview")["figures"]


def test_rows_keep_their_numbers_where_some_are_invalid(tmp_path):
    rows = PATIENTS.copy()
    rows.loc[[0, 3], "age"] = 99
    clinic = Clinic(tmp_path, rows=rows)
    listed = clinic.ask("rows", term=None, prediction=None, start=0)["rows"]
    assert [row["number"] for row in listed[:3]] == [1, 2, 4]
    assert clinic.ask("row", number=4, changes={})["values"][0] == str(rows.age[4])
    assert "2 rows; the first is row 0" in clinic.ask("state")["outline"]["caveats"][0]
    with pytest.raises(obx.QueryError, match="no row 3"):
        clinic.ask("row", number=3, changes={})


def test_a_long_table_gives_a_stated_sample_first_and_goes_on_after_cancelling(tmp_path):
    clinic, cancellation, told = Clinic(tmp_path, rows=EVERYONE), Cancellation(), []

    def tell(update):
        told.append(update)
        if "figures" in update:
            cancellation.cancel()

    with pytest.raises(obx.CancelledError):
        cancellation.run(clinic.workbench.overview, tell)
    sample, whole = told[-1]["figures"], clinic.told("overview")["figures"]
    assert sample["is_sample"] and [own["rows"] for own in sample["classes"]] == [160, 160]
    assert not whole["is_sample"] and whole["rows"] == len(EVERYONE)
    assert not any(own["undecided"] for own in whole["classes"])


def test_a_column_has_every_row_by_prediction_and_the_models_cuts(tmp_path):
    clinic, own = Clinic(tmp_path), model("tree").predict(PATIENTS)
    age = clinic.ask("column", attribute="age")
    for one in age["bins"]:
        inside = PATIENTS.age.between(one["from"], one["to"], inclusive="left")
        assert one["rows"] == np.bincount(own[inside], minlength=2).tolist()
    assert sum(sum(one["rows"]) for one in age["bins"]) == len(PATIENTS)
    assert age["cuts"]
    for cut in age["cuts"]:
        sides = (EVERYONE.assign(age=int(cut["at"]) - step) for step in (0, 1))
        above, below = (
            model("tree")[-1].apply(model("tree")[:-1].transform(rows)) for rows in sides
        )
        assert (above != below).any()
    heavy = clinic.ask("column", attribute="smokes")["categories"][2]
    assert heavy == np.bincount(own[PATIENTS.smokes == "a lot"]).tolist()


def test_accepted_suggestions_prove_the_rows_that_they_promise(tmp_path):
    clinic = Clinic(tmp_path)

    def proved():
        return sum(own["proved"] for own in clinic.told("overview")["figures"]["classes"])

    before, terms = proved(), clinic.told("suggest")["suggestions"]["terms"]
    named = [{"label": f"mine {n}", "condition": own["condition"]} for n, own in enumerate(terms)]
    clinic.keep("name", terms=named)
    assert proved() == before + sum(own["gain"] for own in terms) > before


def test_without_proofs_nothing_is_called_proved(tmp_path):
    clinic = Clinic(tmp_path, setup=Setup(proofs=False))
    classes = clinic.told("overview")["figures"]["classes"]
    assert not any(own["proved"] for own in classes) and any(own["measured"] for own in classes)
    found = clinic.told("belief", condition={"parts": [has("Young")]}, prediction=0)
    assert list(found) == ["measured"]


@pytest.mark.filterwarnings("ignore:.*Maximum iterations")
def test_a_neural_network_from_a_skops_file_starts_on_a_draft(tmp_path):
    rows = PATIENTS[["age", "pulse"]].assign(ill=PATIENTS.age > 40)
    network = MLPClassifier((4,), random_state=0).fit(rows[["age", "pulse"]], rows.ill)
    files = [tmp_path / name for name in ("s.obx", "network.skops", "rows.csv")]
    skops.io.dump(network, files[1])
    rows.to_csv(files[2], index=False)
    workbench = open_workbench(Setup(proofs=False), *files[:2], TableFile(files[2]), label="ill")
    assert workbench.row(0, {})["predicted"] == network.predict(rows[["age", "pulse"]])[0]
