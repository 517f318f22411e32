"""Checks the declared categories against those that a CatBoost model knows.

CatBoost keeps only a hash of each category's text, and silently accepts a text that it never saw.
So other spellings of each declared value are hashed too, to see which the model knows.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from obx.base.errors import Caveat, ModelError
from obx.models.pipeline.columns import TracedColumn
from obx.space.conditions import shortened
from obx.space.spelling import quote, spell_name, spell_value

# A table of target statistics is keyed by a category's hash times the square of this, in 64 bits.
_KEY_FACTOR = 0x4906BA494954CB65
_EMPTY_KEY = 2**64 - 1
_WIDEST_PADDING = 8
_MOST_DATA_VALUES = 10_000


@dataclass(frozen=True)
class _KnownHashes:
    """The hashes of a feature's categories. Target statistics list all that were seen in training,
    and one-hot splits only those that they test."""

    hashes: frozenset[int]
    is_complete: bool


def texts_to_hash(column: TracedColumn) -> list[str]:
    """The declared values, their other spellings, and what the data holds."""
    texts = [text for _, value in column.levels for text in (_text(value), *_spellings(value))]
    return list(dict.fromkeys([*texts, *_texts_in_data(column)]))


def _texts_in_data(column: TracedColumn) -> list[str]:
    texts = sorted(value for value in column.source.data_values or () if isinstance(value, str))
    return texts[:_MOST_DATA_VALUES]


def check_categories(document: Mapping[str, Any], columns: Mapping[int, TracedColumn]) -> None:
    """Refuse a misspelt category, and note what the model knows. The `document` has the hashes of
    the columns' `texts_to_hash`."""
    features = document["features_info"]
    hashes = {entry["value"]: entry["hash"] for entry in features.get("cat_features_hash", ())}
    for feature in features.get("categorical_features", ()):
        column = columns[feature["flat_feature_index"]]
        known = _known_hashes(document, feature)
        if column.is_raw and column.source.hot is None and known.hashes:
            _check_column(column, known, hashes)


def _check_column(column: TracedColumn, known: _KnownHashes, hashes: Mapping[str, int]) -> None:
    source, name = column.source, spell_name(column.source.label)
    declared = {_text(value): value for _, value in column.levels}
    unmatched = [value for text, value in declared.items() if hashes[text] not in known.hashes]
    undeclared = known.hashes - {hashes[text] for text in declared}
    for value in unmatched:
        if respelt := [text for text in _spellings(value) if hashes[text] in undeclared]:
            raise ModelError(
                f"the model knows {name} = {quote(respelt[0])}, and gives no sign of knowing "
                f"{spell_value(value)}; declare {name} with all the values that it was trained on"
            )
    if known.is_complete and len(unmatched) == len(declared):
        raise ModelError(
            f"the model has never seen any declared value of {name}; declare {name} with the "
            "values that it was trained on"
        )
    if unmatched and undeclared:
        listed = shortened(", ".join(map(spell_value, unmatched)))
        source.caveat = Caveat(
            "model",
            f"the model knows a value of {name} that is not declared, and gives no sign of knowing "
            f"{listed}; CatBoost keeps no names, so check the spelling",
        )
    source.trained |= {text for text in texts_to_hash(column) if hashes[text] in undeclared}
    source.knows_unnamed = not undeclared <= set(hashes.values())
    if known.is_complete:
        source.trained |= set(declared.values()).difference(unmatched)
    else:
        # Any value may have been seen, so a row's other spelling must not pass for a declared one.
        only_in_data = set(_texts_in_data(column)) - declared.keys()
        source.trained |= {*declared.values(), *only_in_data}


def _known_hashes(document: Mapping[str, Any], feature: Mapping[str, Any]) -> _KnownHashes:
    own = [
        {"cat_feature_index": feature["feature_index"], "combination_element": "cat_feature_value"}
    ]
    inverse = pow(_KEY_FACTOR, -2, 2**64)
    counted: set[int] = set()
    for name, statistics in document.get("ctr_data", {}).items():
        if json.loads(name)["identifier"] == own:
            keys = map(int, statistics["hash_map"][:: statistics["hash_stride"]])
            counted.update(key * inverse % 2**32 for key in keys if key != _EMPTY_KEY)
    tested = {signed % 2**32 for signed in feature.get("values") or ()}
    return _KnownHashes(frozenset(counted | tested), is_complete=bool(counted))


def _text(value: Any) -> str:
    """What CatBoost hashes; a Boolean is a number to it."""
    return value if isinstance(value, str) else str(int(value))


def _spellings(value: Any) -> Iterator[str]:
    """How the same category may have been written in training."""
    text = str(value)
    for words in text.strip(), text.replace("_", " "), text.replace(" ", "_"):
        yield from (words, words.lower(), words.upper(), words.title(), words.capitalize())
    yield from (f" {text}", f"{text} ")
    if text.lower() in ("false", "true"):
        yield str(int(text.lower() == "true"))
    if (digits := text.removesuffix(".0")).isdecimal():
        plain = digits.lstrip("0") or "0"
        yield from (plain.zfill(width) for width in range(1, _WIDEST_PADDING + 1))
        yield f"{plain}.0"
        yield from {"0": ("False", "false"), "1": ("True", "true")}.get(plain, ())
