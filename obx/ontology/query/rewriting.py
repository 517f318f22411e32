"""PerfectRef: a union of queries whose answers over the data alone are a query's certain answers.

>>> from obx.base.errors import Place
>>> from obx.ontology.terms import Exists, Role
>>> owns = Exists(Role("urn:owns"))
>>> ontology = Ontology().declaring(
...     {"urn:Owner": None}, ["urn:owns"], [("urn:Owner", owns, Place("", 1, 1))]
... )
>>> x, y = Variable("x"), Variable("y")
>>> query = ConjunctiveQuery((x,), (Atom("urn:owns", (x, y)),))
>>> [rewritten.spell(ontology.lexicon) for rewritten in rewrite(ontology, query)]
['Q(?x) <- Owner(?x)', 'Q(?x) <- owns(?x,?y)']
"""

from collections.abc import Iterator
from itertools import count

from obx.base.deadline import Deadline
from obx.base.errors import LimitError
from obx.ontology.ontology import Ontology
from obx.ontology.query.containment import Fact, Numbered, minimal_union
from obx.ontology.query.queries import Argument, Atom, ConjunctiveQuery, Variable
from obx.ontology.query.reduction import Demand, Reducer, Reduction
from obx.ontology.reason.graphs import reach
from obx.ontology.terms import THING, Exists, Named, Role, Term

MAX_REWRITING = 500_000


def rewrite(
    ontology: Ontology, query: ConjunctiveQuery, deadline: Deadline | None = None
) -> list[ConjunctiveQuery]:
    """The minimal union, for any data that is consistent with the ontology."""
    deadline = deadline or Deadline(None)
    facts: list[Term] = [Named(iri) for iri in ontology.classes]
    facts += (Exists(Role(r, back)) for r in ontology.lexicon.roles for back in (False, True))
    expander = _Expander(ontology, query)
    union: set[Numbered] = set()
    for reduction in Reducer(ontology.reasoner, facts, linked=True).reductions(query, deadline):
        union.update(expander.expand(reduction, deadline))
        _check_size(len(union))
    minimal = minimal_union(union, deadline)
    return [expander.named(member) for member in sorted(minimal, key=lambda q: (len(q.atoms), q))]


def _check_size(queries: int) -> None:
    if queries > MAX_REWRITING:
        raise LimitError(f"the rewriting passes the limit of {MAX_REWRITING:,} queries")


class _Expander:
    """The second half of PerfectRef: replace each atom by each one that entails it."""

    def __init__(self, ontology: Ontology, query: ConjunctiveQuery) -> None:

        self._subroles: dict[Role, list[Role]] = {}
        for sub, sups in ontology.tbox.superroles.items():
            for sup in sups:
                self._subroles.setdefault(sup, []).append(sub)
        self._predicates = sorted(
            [(1, iri) for iri in ontology.classes] + [(2, iri) for iri in ontology.lexicon.roles]
        )
        self._predicate_numbers = {key: number for number, key in enumerate(self._predicates)}
        arguments = dict.fromkeys([*query.answer, *(a for t in query.atoms for a in t.arguments)])
        self._numbers = {
            argument: position if isinstance(argument, Variable) else -1 - position
            for position, argument in enumerate(arguments)
        }
        self._arguments = {number: argument for argument, number in self._numbers.items()}

    def expand(self, reduction: Reduction, deadline: Deadline) -> Iterator[Numbered]:
        number = self._numbers
        bodies: list[tuple[Fact, ...]] = [()]
        for iri, source, target in reduction.links:
            below = reach([Role(iri)], lambda role: self._subroles.get(role, ()))
            options = [self._link(role, number[source], number[target]) for role in below]
            _check_size(len(bodies) * len(options))
            bodies = [(*body, option) for body in bodies for option in options]
        demands = sorted((number[a], sorted(demand), demand) for a, demand in reduction.demands)
        for fresh, (argument, _, demand) in enumerate(demands, len(number)):
            bodies = self._meeting(bodies, argument, demand, fresh, deadline)
        answer = tuple(number[argument] for argument in reduction.answer)
        return (Numbered(answer, tuple(sorted(set(body)))) for body in bodies)

    def named(self, query: Numbered) -> ConjunctiveQuery:
        names = dict(self._arguments)
        unused = (v for n in count(1) if (v := Variable(f"_{n}")) not in self._numbers)

        def name(number: int) -> Argument:
            if number not in names:
                names[number] = next(unused)
            return names[number]

        atoms = []
        for predicate, *arguments in query.atoms:
            arity, iri = self._predicates[predicate]
            atoms.append(Atom(iri, tuple(map(name, arguments[:arity]))))
        return ConjunctiveQuery(tuple(map(name, query.answer)), tuple(atoms))

    def _link(self, role: Role, source: int, target: int) -> Fact:
        predicate = self._predicate_numbers[2, role.iri]
        return (predicate, target, source) if role.inverse else (predicate, source, target)

    def _meeting(
        self,
        bodies: list[tuple[Fact, ...]],
        argument: int,
        demand: Demand,
        fresh: int,
        deadline: Deadline,
    ) -> list[tuple[Fact, ...]]:
        """Each body with each atom that meets the demand, unless it has such an atom already."""
        options = []
        for term in demand:
            if isinstance(term, Exists) and term.filler == THING:
                options.append(self._link(term.role, argument, fresh))
            elif isinstance(term, Named) and (1, term.iri) in self._predicate_numbers:
                options.append((self._predicate_numbers[1, term.iri], argument, argument))
        as_source = {predicate for predicate, source, _ in options if source == argument}
        as_target = {predicate for predicate, _, target in options if target == argument}
        extended = []
        for body in bodies:
            deadline.check()
            if any(
                (source == argument and predicate in as_source)
                or (target == argument and predicate in as_target)
                for predicate, source, target in body
            ):
                extended.append(body)
            else:
                extended += [(*body, option) for option in options]
                _check_size(len(extended))
        return extended
