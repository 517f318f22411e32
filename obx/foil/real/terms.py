"""A real model whose features are the ontology's terms, which an instance has or lacks."""

from collections.abc import Sequence, Set
from contextlib import suppress
from typing import Any

from obx.base.deadline import Deadline, Undecided
from obx.base.errors import Caveat, QueryError, did_you_mean
from obx.foil.real.structure import ProvedStructure
from obx.foil.structure import Partial
from obx.prove.prover import Prover
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, negation
from obx.spec.vocabulary import Vocabulary
from obx.tables.rows import read_instance

_TRUTHS = {"true": 1, "false": 0, "1": 1, "0": 0}


class TermStructure(ProvedStructure):
    unrestricted = False
    decisive = False

    def __init__(self, prover: Prover, vocabulary: Vocabulary) -> None:
        super().__init__(prover)
        self._spec = vocabulary.spec
        self._terms = vocabulary.terms()
        if not self._terms:
            raise QueryError("there are no terms to ask over: the specification has no mappings")
        self._names = [self._spec.ontology.spell(term) for term in self._terms]
        self._term_formulas = [vocabulary.formula(term) for term in self._terms]
        self.dimension = len(self._terms)

    def read(self, given: Any, name: str) -> Partial:
        """A whole row, or a mapping from some terms to true or false."""
        if hasattr(given, "items"):
            entries = dict(given.items())
            if self._is_about_terms(entries.keys()):
                return self._read_terms(entries, name)
        row = self._rows[name] = read_instance(self._space, given)
        partial = self._features_of(row)
        self._is_fitted[partial] = True
        self.anchor = self.anchor or partial
        return partial

    def name(self, feature: int) -> str:
        return self._names[feature]

    def values(self, feature: int) -> Sequence[int]:
        return 0, 1

    def show(self, partial: Partial) -> dict[str, bool]:
        pairs = zip(self._names, partial, strict=True)
        return {name: bool(value) for name, value in pairs if value is not None}

    def caveats(self, deadline: Deadline) -> list[Caveat]:
        caveats = [*self._prover.model.caveats, *self._spec.caveats(*self._terms)]
        # Running out of time here loses only a hint; the answers do not rest on it.
        with suppress(Undecided):
            for name, row in self._rows.items():
                terms = self._features_of(row)
                if self.reaches(terms, False, deadline) and self.reaches(terms, True, deadline):
                    message = (
                        f"the terms of {name} do not decide its class: neither AllPos nor AllNeg"
                    )
                    caveats.append(Caveat("undecided", message))
        return caveats

    def _is_about_terms(self, names: Set[Any]) -> bool:
        """Whether a mapping with these keys is meant as terms, rather than as a row."""
        attributes = self._space.positions.keys()
        if attributes <= names:
            return False
        others = names - attributes
        names_no_attribute = others == names
        return names_no_attribute or not others.isdisjoint(self._names)

    def _read_terms(self, stated: dict[Any, Any], name: str) -> Partial:
        for term, value in stated.items():
            if term not in self._names:
                hint = did_you_mean(str(term), [*self._names, *self._space.positions])
                raise QueryError(f"{name}: {term} is not a term that a mapping gives{hint}")
            if str(value).lower() not in _TRUTHS:
                raise QueryError(f"{name}: {term} is true or false, not {value}")
        truths = {term: _TRUTHS[str(value).lower()] for term, value in stated.items()}
        return tuple(truths.get(term) for term in self._names)

    def _condition(self, feature: int, value: int) -> Formula:
        return self._term_formulas[feature] if value else negation(self._term_formulas[feature])

    def _features_of(self, instance: Instance) -> Partial:
        return tuple([int(holds(formula, instance)) for formula in self._term_formulas])
