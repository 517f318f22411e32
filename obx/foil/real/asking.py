"""Asking a query of a real model."""

from collections.abc import Mapping
from typing import Any

from obx.base.errors import DataError, QueryError
from obx.foil.asking import answer, bind
from obx.foil.formulas import necessary_atoms
from obx.foil.language.queries import FoilQuery
from obx.foil.predicates import full
from obx.foil.real.attributes import AttributeStructure
from obx.foil.real.structure import ProvedStructure
from obx.foil.real.terms import TermStructure
from obx.foil.results import Answers, Truth
from obx.prove.prover import Prover
from obx.spec.vocabulary import Vocabulary


def ask_real(
    prover: Prover,
    vocabulary: Vocabulary,
    query: FoilQuery,
    given: Mapping[str, Any],
    over: str,
    positive: int | None,
    timeout: float | None,
) -> Answers | Truth:
    if prover.space.sets:
        raise QueryError("ask does not take a set of codes; explain, verify and why_not do")
    structure: ProvedStructure
    if over == "attributes":
        structure = AttributeStructure(prover)
    elif over == "terms":
        structure = TermStructure(prover, vocabulary)
    else:
        raise QueryError(f"over is attributes or terms, not {over}")
    bindings = bind(query, given, structure.read)
    for name in given:
        # Without this check, a row that lacks a column would silently have no answers.
        if None in bindings[name] and full(name) in necessary_atoms(query.formula):
            absent = [structure.name(f) for f, value in enumerate(bindings[name]) if value is None]
            raise DataError(f"{name} must be a whole row, but has no value for {', '.join(absent)}")
    structure.choose_positive(positive)
    return answer(structure, query, bindings, timeout)
