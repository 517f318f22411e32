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
class Match:
    """One way to answer a query: each argument is an instance that meets its formula."""

    answer: tuple[Argument, ...]
    formulas: dict[Argument, Formula]


def shortfall(spec: Spec, queries: Iterable[ConjunctiveQuery]) -> tuple[Caveat, ...]:
    """Rules give an instance all its terms. Of things without a name, a query sees only what
    DL-Lite_R says, and what one term does."""
    for query in queries if spec.ontology.has_rules else ():
        others = Counter(a for atom in query.atoms for a in atom.arguments if a not in query.answer)
        links = sum(len(atom.arguments) == 2 for atom in query.atoms)
        if (
            links > len(others)
            or max(others.values(), default=0) > 2
            or len(query.answer) != 1
            or any(
                len(atom.arguments) == 2 and query.answer[0] not in atom.arguments
                for atom in query.atoms
            )
        ):
            message = "there may be more answers: defined classes are not applied inside a pattern"
            return (Caveat("axiom", message),)
    return ()


class Unfolder:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec

    @cached_property
    def _reducer(self) -> Reducer:
        return Reducer(self._spec.ontology.reasoner, list(self._spec.facts), linked=False)

    def matches(self, query: ConjunctiveQuery, deadline: Deadline) -> Iterator[Match]:
        for reduction in self._reducer.reductions(query, deadline):
            demands = defaultdict(list)
            for argument, demand in reduction.demands:
                demands[argument].append(demand)
            formulas = {
                argument: all_of(map(self._formula, sorted(its, key=sorted)))
                for argument, its in demands.items()
            }
            yield Match(reduction.answer, formulas)

    def certain_answers(
        self, query: ConjunctiveQuery, is_met: Callable[[Formula], bool], deadline: Deadline
    ) -> Formula:
        """The instances that answer a query of at most one answer variable.

        What it asks of another variable is true if some instance meets it, which `is_met` decides.
        A constant names no instance, so no mapping says anything of it.
        """
        ways = []
        for match in self.matches(query, deadline):
            own = match.formulas.pop(match.answer[0], ALWAYS) if match.answer else ALWAYS
            if all(isinstance(a, QueryVariable) for a in (*match.answer, *match.formulas)) and all(
                map(is_met, match.formulas.values())
            ):
                ways.append(own)
        return any_of(sorted(ways, key=repr))

    def _formula(self, demand: Demand) -> Formula:
        return any_of(formula for term, formula in self._spec.facts.items() if term in demand)
