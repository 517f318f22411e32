import pandas as pd
import pytest

import obx
from tests import workloads
from tests.explain.naive import DOMAINS, KINDS, world

WORLDS = [(kind, seed) for kind in KINDS for seed in range(6)]


def changed(row, other):
    return {name for name in row if row[name] != other[name]}


def is_allowed(row, other, frozen, rising):
    names = changed(row, other)
    if names & set(frozen) or any(other[name] is None for name in names):
        return False
    return all(row[name] is None or other[name] > row[name] for name in names & set(rising))


@pytest.mark.parametrize("many", [0, 100], ids=["by budgets", "by hitting sets"])
@pytest.mark.parametrize(("kind", "seed"), WORLDS)
def test_why_not_changes_as_few_attributes_as_exhaustion(kind, seed, many, monkeypatch):
    monkeypatch.setattr("obx.recourse.search._MANY_ATTRIBUTES", many)
    made = world(kind, seed)
    for index in made.sample(10):
        row, predicted = made.rows[index], made.predictions[index]
        frozen = made.rng.sample(list(DOMAINS), made.rng.randint(0, 2))
        rising = made.rng.sample(["size", "rank", "level"], made.rng.randint(0, 1))
        target = made.rng.choice([None, *(c for c in made.explainer.classes if c != predicted)])
        options = [
            other
            for other, gets in zip(made.rows, made.predictions, strict=True)
            if gets != predicted
            and target in (None, gets)
            and is_allowed(row, other, frozen, rising)
        ]
        result = made.explainer.why_not(
            row, target, frozen, rising=rising, supply=dict.fromkeys(row, 1)
        )
        assert result.status == ("found" if options else "impossible")
        if not options:
            continue
        other = {**row, **{name: change["to"] for name, change in result.changes.items()}}
        assert result.minimum
        assert len(result.changes) == min(len(changed(row, option)) for option in options)
        assert is_allowed(row, other, frozen, rising)
        assert made.predict(other) == result.target != predicted
        assert target in (None, result.target)
        if set(result.changes) == {"size"}:
            distances = [
                abs(o["size"] - row["size"]) for o in options if changed(row, o) == {"size"}
            ]
            assert abs(other["size"] - row["size"]) == min(distances)
        if other in made.rows:
            before, after = (set(made.terms_of(made.rows.index(each))) for each in (row, other))
            assert (set(result.terms_lost), set(result.terms_gained)) == (
                before - after,
                after - before,
            )


@pytest.mark.parametrize(("kind", "seed"), WORLDS)
def test_sensitivity_equals_exhaustion(kind, seed):
    made = world(kind, seed)
    for names in [*([name] for name in DOMAINS), ["size", "flag"]]:

        def rest(row, names=names):
            return tuple(value for name, value in row.items() if name not in names)

        classes = {}
        for row, predicted in zip(made.rows, made.predictions, strict=True):
            classes.setdefault(rest(row), set()).add(predicted)
        row = made.rng.choice(made.rows)
        of_any, of_row = made.explainer.sensitivity(names), made.explainer.sensitivity(names, row)
        assert of_any.can_change == any(len(found) > 1 for found in classes.values())
        assert of_row.can_change == (len(classes[rest(row)]) > 1)
        for first, second in filter(None, [of_any.pair, of_row.pair]):
            assert rest(first) == rest(second)
            assert made.predict(first) != made.predict(second)


def test_running_out_of_time_is_not_impossibility():
    made = world("tree", 0)
    assert made.explainer.why_not(made.rows[0], timeout=0).status == "unknown"
    unknown = made.explainer.sensitivity(list(DOMAINS), timeout=0)
    assert unknown.can_change is None
    with pytest.raises(ValueError, match="unknown"):
        bool(unknown)


def test_a_real_moves_just_past_the_boundary(tmp_path):
    (tmp_path / "m.rule").write_text("weight / (height * height) >= 30")
    spec = obx.parse_spec("attribute weight: real 30..250\nattribute height: real 1..2.5")
    explainer = obx.Explainer(tmp_path / "m.rule", spec)
    result = explainer.why_not({"weight": 100, "height": 2}, frozen="height")
    assert result.changes == {"weight": {"from": 100, "to": 120}}


def test_a_weak_attribute_of_a_forest_is_shown_to_tip_some_decision():
    forest = workloads.model("credit", "forest")
    explainer = obx.Explainer(forest, workloads.spec("credit"))
    pair = pd.DataFrame(explainer.sensitivity("foreign_worker", timeout=None).pair)
    assert pair.columns[pair.nunique() > 1].tolist() == ["foreign_worker"]
    assert len(set(forest.predict(pair))) == 2
