"""Any conjunctive query, unfolded through the mappings into conditions on instances.

A mapping states a term of one instance, and never a link between two. So of a query's reductions
only those with no link left can match, and each of their demands is met by the instances that
meet a mapping whose head is in it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from obx.base.caching import cached_property
from obx.base.deadline import Deadline
from obx.base.errors import Caveat
from obx.ontology.query.queries import Argument, ConjunctiveQuery, QueryVariable
from obx.ontology.query.reduction import Demand, Reducer
from obx.space.formulas import ALWAYS, Formula, all_of, any_of
from obx.spec.spec import Spec


@dataclass(frozen=True)
class QueryMatch:
    """One way to answer a query: each argument is an instance that meets its formula."""

    answer: tuple[Argument, ...]
    formulas: dict[Argument, Formula]


def incompleteness_caveats(spec: Spec, queries: Iterable[ConjunctiveQuery]) -> tuple[Caveat, ...]:
    """A caveat if Horn rules could give one of the queries answers that unfolding misses.

    The rules give an instance all its terms. But about anonymous individuals, a query sees only
    what DL-Lite_R entails, and what a single term `R some C` says.
    """
    if not spec.ontology.has_rules or all(map(_is_conjunction_of_terms, queries)):
        return ()
    message = "there may be more answers: defined classes are not applied inside a pattern"
    return (Caveat("axiom", message),)


def caveats_of_shared_values(spec: Spec, queries: Iterable[ConjunctiveQuery]) -> tuple[Caveat, ...]:
    """To unfolding, each `R value x` leads to an individual of its own."""
    if not spec.has_values or all(map(_is_conjunction_of_terms, queries)):
        return ()
    message = "there may be more answers: inside a pattern, two links are not seen to share a value"
    return (Caveat("mapping", message),)


def _is_conjunction_of_terms(query: ConjunctiveQuery) -> bool:
    """Whether each link goes from the one answer variable to a variable with at most one class."""
    if len(query.answer) != 1:
        return False
    (answer,) = query.answer
    links = [atom for atom in query.atoms if len(atom.arguments) == 2]
    mentions = Counter(argument for atom in query.atoms for argument in atom.arguments)
    del mentions[answer]
    return (
        all(answer in link.arguments for link in links)
        and len(links) <= len(mentions)
        and all(count <= 2 for count in mentions.values())
    )


class Unfolder:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec

    @cached_property
    def _reducer(self) -> Reducer:
        return Reducer(self._spec.ontology.reasoner, list(self._spec.facts), linked=False)

    def matches(self, query: ConjunctiveQuery, deadline: Deadline) -> Iterator[QueryMatch]:
        for reduction in self._reducer.reductions(query, deadline):
            demands = defaultdict(list)
            for argument, demand in reduction.demands:
                demands[argument].append(demand)
            formulas = {
                argument: all_of(map(self._formula, sorted(own_demands, key=sorted)))
                for argument, own_demands in demands.items()
            }
            yield QueryMatch(reduction.answer, formulas)

    def certain_answers(
        self, query: ConjunctiveQuery, is_met: Callable[[Formula], bool], deadline: Deadline
    ) -> Formula:
        """The instances that answer a query of at most one answer variable.

        What the query asks of another variable is true if some instance meets it, which `is_met`
        decides. A constant names no instance, so no mapping says anything of it.
        """
        alternatives = []
        for match in self.matches(query, deadline):
            others = dict(match.formulas)
            of_answer = others.pop(match.answer[0], ALWAYS) if match.answer else ALWAYS
            arguments = *match.answer, *others
            has_constant = not all(isinstance(argument, QueryVariable) for argument in arguments)
            if not has_constant and all(map(is_met, others.values())):
                alternatives.append(of_answer)
        return any_of(sorted(alternatives, key=repr))

    def _formula(self, demand: Demand) -> Formula:
        return any_of(formula for term, formula in self._spec.facts.items() if term in demand)
