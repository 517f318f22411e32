"""The rows and the individuals that answer a conjunctive query."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, product

from obx.base.deadline import Deadline
from obx.base.errors import LimitError
from obx.graph.facts import Facts
from obx.ontology.query.queries import Argument, ConjunctiveQuery, Constant
from obx.ontology.query.reduction import Demand, Reducer, Reduction
from obx.space.attributes import Instance
from obx.space.formulas import any_of, holds
from obx.spec.spec import Spec

MAX_PATTERN_ANSWERS = 1_000_000

_Binding = dict[Argument, str]


class Answerer:
    def __init__(self, spec: Spec, rows: Mapping[str, Instance], facts: Facts) -> None:
        self._spec, self._rows, self._facts = spec, rows, facts
        self._order = {own: number for number, own in enumerate({**rows, **facts.terms})}
        terms = dict.fromkeys(chain(spec.facts, sorted(set().union(*facts.terms.values()))))
        self._reducer = Reducer(spec.ontology.reasoner, list(terms), linked=bool(facts.links))
        self._members: dict[Demand, set[str]] = {}

    def answers(self, query: ConjunctiveQuery) -> list[tuple[str, ...]]:
        """In the order of the table."""
        answers: set[tuple[str, ...]] = set()
        for reduction in self._reducer.reductions(query, Deadline(None)):
            candidates = self._candidates(reduction)
            if not all(candidates.values()):
                continue
            for binding in self._joined(reduction, candidates):
                # Unifying can repeat an argument in the answer, and each place gets the same row.
                free = [own for own in dict.fromkeys(reduction.answer) if own not in binding]
                choices = [candidates[argument] for argument in free]
                _require_few(len(answers) + math.prod(map(len, choices)))
                for chosen in product(*choices):
                    whole = binding | dict(zip(free, chosen, strict=True))
                    answers.add(tuple(whole[argument] for argument in reduction.answer))
        return sorted(answers, key=lambda answer: [self._order[own] for own in answer])

    def _candidates(self, reduction: Reduction) -> dict[Argument, set[str]]:
        """For each argument, all that it can stand for and that meets its demands."""
        linked = (argument for _, *ends in reduction.links for argument in ends)
        demanded = (argument for argument, _ in reduction.demands)
        candidates = {own: set(self._order) for own in {*reduction.answer, *linked, *demanded}}
        for argument, demand in reduction.demands:
            candidates[argument] &= self._meeting(demand)
        for argument in candidates:
            if isinstance(argument, Constant):
                candidates[argument] &= {argument.text.removeprefix("<").removesuffix(">")}
        return candidates

    def _meeting(self, demand: Demand) -> set[str]:
        if demand not in self._members:
            formula = any_of(own for term, own in self._spec.facts.items() if term in demand)
            rows = {row for row, instance in self._rows.items() if holds(formula, instance)}
            stated = (own for own, terms in self._facts.terms.items() if terms & demand)
            self._members[demand] = rows.union(stated)
        return self._members[demand]

    def _joined(self, reduction: Reduction, candidates: dict[Argument, set[str]]) -> list[_Binding]:
        """The ways to meet the links. One that shares an argument with earlier ones goes first."""
        bindings: list[_Binding] = [{}]
        pending = sorted(reduction.links, key=str)
        while pending and bindings:
            link = max(pending, key=lambda own: len(bindings[0].keys() & set(own[1:])))
            pending.remove(link)
            shared = [argument for argument in link[1:] if argument in bindings[0]]
            by_shared = defaultdict(list)
            for pair in self._pairs(link, candidates):
                by_shared[tuple(pair[argument] for argument in shared)].append(pair)
            extensions = [
                by_shared[tuple(own[argument] for argument in shared)] for own in bindings
            ]
            _require_few(sum(map(len, extensions)))
            bindings = [
                binding | pair
                for binding, pairs in zip(bindings, extensions, strict=True)
                for pair in pairs
            ]
        return bindings

    def _pairs(
        self, link: tuple[str, Argument, Argument], candidates: dict[Argument, set[str]]
    ) -> Iterator[_Binding]:
        role, source, target = link
        for subject, other in self._facts.links.get(role, ()):
            fits = subject in candidates[source] and other in candidates[target]
            if fits and (source != target or subject == other):
                yield {source: subject, target: str(other)}


def _require_few(answers: int) -> None:
    if answers > MAX_PATTERN_ANSWERS:
        raise LimitError(f"a pattern has over {MAX_PATTERN_ANSWERS:,} answers")
