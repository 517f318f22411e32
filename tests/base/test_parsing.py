import pytest

import obx
from obx.base.errors import DataError, LimitError
from obx.foil.language.queries import read_query
from obx.space.conditions import parse_condition
from obx.spec.queries import parse_query
from obx.spec.vocabulary import Vocabulary
from obx.tables.rows import parse_row

ATTRIBUTES = "attribute a: integer\nattribute b: integer\n"
SPEC = obx.parse_spec(ATTRIBUTES + "a > 1 -> A, r some A")
READERS = {
    "mapping": lambda text: obx.parse_spec(f"{ATTRIBUTES}{text} -> A"),
    "assumption": lambda text: obx.parse_spec(f"{ATTRIBUTES}assume {text}"),
    "class": lambda text: obx.parse_spec(f"{ATTRIBUTES}class B equivalent to {text}"),
    "rule": lambda text: parse_condition(text, SPEC.space, "rule"),
    "query": lambda text: parse_query(text, Vocabulary(SPEC)),
    "foil": read_query,
}
IN_CONDITIONS = ["not ", "not (", "(", "- ", "a * (", "at least 1 of (", "a > 1 or (", "(\n"]


@pytest.mark.parametrize(
    ("reader", "opening"),
    [
        *((reader, text) for reader in ("mapping", "assumption", "rule") for text in IN_CONDITIONS),
        *((reader, text) for reader in ("class", "query") for text in ("(", "r some ", "A and (")),
        *(("foil", text) for text in ("!", "(", "exists x ", "true -> ", "min[")),
    ],
)
def test_deep_nesting_is_refused_before_the_rest_is_read(reader, opening):
    # A parser that got as far as the stray character would complain of that instead.
    with pytest.raises(LimitError, match="nested deeper than the limit of 100"):
        READERS[reader](opening * 12_000 + "$")


def test_length_and_needless_brackets_are_not_nesting():
    flat = " or ".join(f"a = {number}" for number in range(6000))
    assert READERS["rule"](flat).formula.values.size == 6000
    assert READERS["rule"]("(" * 2000 + "a = 1" + ")" * 2000).formula.values.size == 1


@pytest.mark.parametrize("text", ["", "a", "a=1,,"])
def test_a_syntax_error_says_what_could_come_next(text):
    with pytest.raises(DataError, match=r"expected (a name|'=')"):
        parse_row(text)


def chain(first, step, length):
    steps = (f"define d{n + 1} = {step.format(last=f'd{n}', n=n)}\n" for n in range(length))
    return f"{ATTRIBUTES}define d0 = {first}\n{''.join(steps)}"


@pytest.mark.parametrize(
    "text",
    [
        chain("a", "-{last}", 1000),
        chain("a > 0", "({last} or a = -{n}) and b != {n}", 1000),
        chain("a", "{last} + 1", 149) + "- " * 90 + "d149 > b -> A",
        chain("a > 0", "({last} or a = -{n}) and b != {n}", 74)
        + "not (a = 7 or b = 7 and (" * 30
        + "d74"
        + "))" * 30
        + " -> A",
    ],
    ids=["arithmetic", "conditions", "arithmetic in a mapping", "conditions in a mapping"],
)
def test_definitions_count_towards_the_nesting(text):
    with pytest.raises(LimitError, match="with its definitions written out"):
        obx.parse_spec(text)


def test_a_long_chain_of_definitions_is_explained(tmp_path):
    (tmp_path / "m.rule").write_text("a + 140 > b")
    spec = obx.parse_spec(chain("a", "{last} + 1", 140) + "d140 > b -> A")
    result = obx.Explainer(tmp_path / "m.rule", spec).explain({"a": 1, "b": 2})
    assert result.explanations[0].query == "A"


def test_mappings_that_build_on_each_other_count_towards_the_nesting():
    steps = (f"(T{n} or a = -{n}) and b != {n} -> T{n + 1}\n" for n in range(210))
    with pytest.raises(LimitError, match="with its terms written out"):
        obx.parse_spec(f"{ATTRIBUTES}a > 0 -> T0\n{''.join(steps)}")
