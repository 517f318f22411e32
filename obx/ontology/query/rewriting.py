"""PerfectRef: a union of queries whose answers over the data alone are a query's certain answers.

>>> from obx.base.errors import Place
>>> from obx.ontology.terms import Exists, Role
>>> owns = Exists(Role("urn:owns"))
>>> ontology = Ontology().declaring(
...     {"urn:Owner": None}, ["urn:owns"], [("urn:Owner", owns, Place("", 1, 1))]
... )
>>> x, y = QueryVariable("x"), QueryVariable("y")
>>> query = ConjunctiveQuery((x,), (QueryAtom("urn:owns", (x, y)),))
>>> [rewritten.spell(ontology.lexicon) for rewritten in rewrite(ontology, query)]
['Q(?x) <- Owner(?x)', 'Q(?x) <- owns(?x,?y)']
"""

from collections.abc import Iterator
from itertools import count

from obx.base.deadline import Deadline
from obx.base.errors import LimitError
from obx.ontology.ontology import Ontology
from obx.ontology.query.containment import NumberedAtom, NumberedQuery, minimal_union
from obx.ontology.query.queries import Argument, ConjunctiveQuery, QueryAtom, QueryVariable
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
    for iri in ontology.lexicon.roles:
        facts += Exists(Role(iri)), Exists(Role(iri, inverse=True))
    expander = _Expander(ontology, query)
    union: set[NumberedQuery] = set()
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
        # A predicate is an arity and an IRI, since one IRI may name both a class and a role.
        self._predicates = sorted(
            [(1, iri) for iri in ontology.classes] + [(2, iri) for iri in ontology.lexicon.roles]
        )
        self._predicate_numbers = {key: number for number, key in enumerate(self._predicates)}
        in_atoms = (argument for atom in query.atoms for argument in atom.arguments)
        arguments = dict.fromkeys([*query.answer, *in_atoms])
        self._numbers = {
            argument: position if isinstance(argument, QueryVariable) else -1 - position
            for position, argument in enumerate(arguments)
        }
        self._arguments = {number: argument for argument, number in self._numbers.items()}

    def expand(self, reduction: Reduction, deadline: Deadline) -> Iterator[NumberedQuery]:
        number = self._numbers
        bodies: list[tuple[NumberedAtom, ...]] = [()]
        for iri, source, target in reduction.links:
            below = reach([Role(iri)], lambda role: self._subroles.get(role, ()))
            options = [self._role_atom(role, number[source], number[target]) for role in below]
            _check_size(len(bodies) * len(options))
            bodies = [(*body, option) for body in bodies for option in options]
        demands = sorted(reduction.demands, key=lambda pair: (number[pair[0]], sorted(pair[1])))
        # Each demand gets a fresh variable, for the far end of a role atom that meets it.
        for fresh, (argument, demand) in enumerate(demands, start=len(number)):
            bodies = self._with_demand(bodies, number[argument], demand, fresh, deadline)
        answer = tuple(number[argument] for argument in reduction.answer)
        return (NumberedQuery(answer, tuple(sorted(set(body)))) for body in bodies)

    def named(self, query: NumberedQuery) -> ConjunctiveQuery:
        names = dict(self._arguments)
        generated = (QueryVariable(f"_{number}") for number in count(1))
        unused = (variable for variable in generated if variable not in self._numbers)

        def name(number: int) -> Argument:
            if number not in names:
                names[number] = next(unused)
            return names[number]

        atoms = []
        for predicate, *arguments in query.atoms:
            arity, iri = self._predicates[predicate]
            atoms.append(QueryAtom(iri, tuple(map(name, arguments[:arity]))))
        return ConjunctiveQuery(tuple(map(name, query.answer)), tuple(atoms))

    def _role_atom(self, role: Role, source: int, target: int) -> NumberedAtom:
        predicate = self._predicate_numbers[2, role.iri]
        return (predicate, target, source) if role.inverse else (predicate, source, target)

    def _with_demand(
        self,
        bodies: list[tuple[NumberedAtom, ...]],
        argument: int,
        demand: Demand,
        fresh: int,
        deadline: Deadline,
    ) -> list[tuple[NumberedAtom, ...]]:
        """Extend each body by each atom that meets the demand, unless it already has one."""
        options = []
        for term in demand:
            if isinstance(term, Exists) and term.filler == THING:
                options.append(self._role_atom(term.role, argument, fresh))
            elif isinstance(term, Named) and (1, term.iri) in self._predicate_numbers:
                options.append((self._predicate_numbers[1, term.iri], argument, argument))
        as_source = {predicate for predicate, source, _ in options if source == argument}
        as_target = {predicate for predicate, _, target in options if target == argument}
        extended = []
        for body in bodies:
            deadline.check()
            is_met = any(
                (source == argument and predicate in as_source)
                or (target == argument and predicate in as_target)
                for predicate, source, target in body
            )
            if is_met:
                extended.append(body)
            else:
                extended += [(*body, option) for option in options]
                _check_size(len(extended))
        return extended
