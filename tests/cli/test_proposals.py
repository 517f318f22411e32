"""What `obx init` proposes that the values mean."""

import numpy as np
import pandas as pd
import pytest

import obx
from obx.review.drafting.orders import evident_order
from obx.review.drafting.special_codes import outlying_codes
from tests.cli.running import run


def customers(size=600):
    rng = np.random.default_rng(0)
    internet = rng.choice(["dsl", "fibre", "no"], size)
    town, male = rng.integers(0, 3, size), rng.integers(0, 2, size)
    age = rng.integers(18, 80, size)
    return pd.DataFrame(
        {
            "Leeds": town == 0,
            "income": np.where(rng.random(size) < 0.1, 99_999_999, rng.integers(900, 9000, size)),
            "York": town == 1,
            "internet": internet,
            "backup": np.where(internet == "no", "no", rng.choice(["yes", "no"], size)),
            "risk": rng.choice(["medium", "high", "low"], size),
            "Hull": town == 2,
            "he": male,
            "she": 1 - male,
            "age": age,
            "licensed_at": rng.integers(17, age + 1),
            "sex": rng.choice(["f", "m"], size),
        }
    )


def drafted(capsys, tmp_path, table, *options):
    table.to_csv(tmp_path / "t.csv", index=False)
    return run(capsys, "init", "--data", tmp_path / "t.csv", *options)


def lines_of(text, keyword):
    return [line.partition("    #")[0] for line in text.splitlines() if line.startswith(keyword)]


def test_each_kind_of_line_is_proposed(capsys, tmp_path):
    table = customers()
    text = drafted(capsys, tmp_path, table).out
    assert {
        "attribute income: integer special {99999999}",
        "attribute risk: ordered {low, medium, high}",
    } <= set(lines_of(text, "attribute"))
    assert set(lines_of(text, "assume")) == {
        "assume Leeds = true or York = true or Hull = true",
        "assume not at least 2 of (Leeds = true, York = true, Hull = true)",
        "assume he = 1 or she = 1",
        "assume not at least 2 of (he = 1, she = 1)",
        "assume internet != no or backup = no",
        "assume licensed_at <= age",
    }
    assert lines_of(text, "frozen") + lines_of(text, "rising") == ["frozen sex", "rising age"]
    assert obx.check(obx.parse_spec(text), data=table).ok


def test_independent_columns_get_no_assumption(capsys, tmp_path):
    rng = np.random.default_rng(1)
    flags = {f"f{n}": (rng.random(300) < rng.uniform(0.01, 0.5)).astype(int) for n in range(40)}
    others = {f"c{n}": rng.choice([*"pqrstu"], 300) for n in range(10)}
    assert not lines_of(drafted(capsys, tmp_path, pd.DataFrame(flags | others)).out, "assume")


def test_the_spellings_of_a_gap_go_into_the_draft(capsys, tmp_path):
    table = pd.DataFrame({"a": [*range(20), "?", -9], "b": ["x", "?"] * 11})
    assert "--missing" in drafted(capsys, tmp_path, table).err
    text = drafted(capsys, tmp_path, table, "--missing", "?,-9").out
    assert lines_of(text, "attribute")[0] == 'attribute a: integer or missing {"?", "-9"}'
    assert obx.check(obx.parse_spec(text), data=tmp_path / "t.csv").ok


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*range(14), *[96] * 2, *[98] * 9], [96, 98]),
        ([*range(90), *[-9, -8, -7] * 6], [-9, -8, -7]),
        ([*range(1990, 2020), *[0] * 8], [0]),
        ([*range(18, 70), *[99] * 8], [99]),
        ([*range(1, 99), *[99] * 8], []),
        ([*range(100, 900, 7), *[0] * 80], []),
        ([*range(50), 100_000], []),
        ([*range(-20, 20)] * 6, []),
    ],
)
def test_a_code_is_outlying_and_shared(values, codes):
    assert outlying_codes(pd.Series(values)) == codes


@pytest.mark.parametrize(
    "order",
    [
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["[0-10)", "[10-20)", "[100-110)"],
        ["(-inf, -5]", "(-5, 0]", "(0, 5]"],
        ["Less than $40K", "$40K - $60K", "$120K +"],
        ["below_0", "0_to_200", "200_or_more"],
        ["A", "B", "D"],
    ],
    ids=lambda order: order[0],
)
def test_an_evident_order_is_found(order):
    assert evident_order("grade", sorted(order, reverse=True)) == order


@pytest.mark.parametrize(
    "categories",
    [
        ["A11", "A12", "A13"],
        ["6 months", "1 year", "2 years"],
        ["1-5", "3-8", "9+"],
        ["01", "02", "03"],
    ],
    ids=lambda own: own[0],
)
def test_no_order_is_made_up(categories):
    assert evident_order("code", categories) is None


def test_whole_dependencies_are_proposed_beside_codes(capsys, tmp_path):
    rng = np.random.default_rng(0)
    total, sub_grade = (
        rng.integers(0, 25, 500),
        rng.choice([g + n for g in "ABC" for n in "12"], 500),
    )
    table = pd.DataFrame(
        {
            "total": np.where(rng.random(500) < 0.1, -9, total),
            "good": rng.integers(0, total + 1),
            "sub_grade": sub_grade,
            "rate": [{"A": 5, "B": 9, "C": 14}[own[0]] for own in sub_grade],
            "growth": rng.choice([-3.4, -2.9, -1.8, -0.1, 1.1, 1.4], 500),
        }
    )
    text = drafted(capsys, tmp_path, table).out
    assert lines_of(text, "assume") == [
        "assume good <= total or total = -9",
        "assume (sub_grade <= A2 and rate = 5) or (sub_grade in {B1, B2} and rate = 9) "
        "or (sub_grade >= C1 and rate = 14)",
    ]
    assert "attribute growth: real" in lines_of(text, "attribute")
