"""Asking a query of a real model."""

from collections.abc import Mapping
from typing import Any

from obx.errors import DataError, QueryError
from obx.logic.asking import answer, bind
from obx.logic.formulas import necessary_atoms
from obx.logic.language.queries import Query
from obx.logic.predicates import full
from obx.logic.real.attributes import AttributeStructure
from obx.logic.real.structure import ProvedStructure
from obx.logic.real.terms import TermStructure
from obx.logic.results import Answers, Truth
from obx.prove.prover import Prover
from obx.spec.vocabulary import Vocabulary


def ask_real(
    prover: Prover,
    vocabulary: Vocabulary,
    query: Query,
    given: Mapping[str, Any],
    over: str,
    positive: int | None,
    timeout: float | None,
) -> Answers | Truth:
    structure: ProvedStructure
    if over == "attributes":
        structure = AttributeStructure(prover)
    elif over == "terms":
        structure = TermStructure(prover, vocabulary)
    else:
        raise QueryError(f"over is attributes or terms, not {over}")
    bindings = bind(query, given, structure.read)
    for name in given:
        # A row that lacks a column would otherwise just have no answers.
        if None in bindings[name] and full(name) in necessary_atoms(query.formula):
            absent = [structure.name(f) for f, value in enumerate(bindings[name]) if value is None]
            raise DataError(f"{name} must be a whole row, but has no value for {', '.join(absent)}")
    structure.choose_positive(positive)
    return answer(structure, query, bindings, timeout)
