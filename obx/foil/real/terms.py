"""A real model whose features are the ontology's terms, which an instance has or lacks."""

from collections.abc import Sequence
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
        self._meanings = [vocabulary.formula(term) for term in self._terms]
        self.dimension = len(self._terms)

    def read(self, given: Any, name: str) -> Partial:
        """A whole row, or a mapping from some terms to true or false."""
        columns = dict(given.items()) if hasattr(given, "items") else None
        if columns is not None and not self._space.positions.keys() <= columns.keys():
            stated = columns.keys() - self._space.positions.keys()
            if not stated.isdisjoint(self._names) or stated == columns.keys():
                return self._read_terms(columns, name)
        row = self._rows[name] = read_instance(self._space, given)
        partial = self._observed(row)
        self._fitted[partial] = True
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
                if all(self.reaches(self._observed(row), side, deadline) for side in (False, True)):
                    message = (
                        f"the terms of {name} do not decide its class: neither AllPos nor AllNeg"
                    )
                    caveats.append(Caveat("undecided", message))
        return caveats

    def _read_terms(self, stated: dict[Any, Any], name: str) -> Partial:
        for term, value in stated.items():
            if term not in self._names:
                hint = did_you_mean(str(term), [*self._names, *self._space.positions])
                raise QueryError(f"{name}: {term} is not a term that a mapping gives{hint}")
            if str(value).lower() not in _TRUTHS:
                raise QueryError(f"{name}: {term} is true or false, not {value}")
        return tuple(_TRUTHS[str(stated[n]).lower()] if n in stated else None for n in self._names)

    def _condition(self, feature: int, value: int) -> Formula:
        return self._meanings[feature] if value else negation(self._meanings[feature])

    def _observed(self, instance: Instance) -> Partial:
        return tuple([int(holds(meaning, instance)) for meaning in self._meanings])
