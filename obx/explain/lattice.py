"""The best explanations of a row: MARCO (Liffiton et al., 2016) over the closed sets of its terms.

A set is **closed** if it holds every term of the row that it implies, and **sufficient** if all
its certain answers get the row's class. The best explanations (CQ-OBX) are the minimal sets that
are both. A set is an integer with a bit for each term. A **profile** is the set that some instance
has; a counterexample's profile shows all its subsets to be insufficient.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from obx.base.caching import cached_property
from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.prove.instances import InstanceSolver
from obx.prove.prover import Prover
from obx.solvers.bit_sets import among, bit_set, members
from obx.solvers.deletion import delete_needless
from obx.solvers.sat import Sat
from obx.space.attributes import Instance
from obx.space.formulas import AnyOf, Formula, Within, any_of, holds, negation, positions

_MANY_TERMS = 50


class Lattice:
    """The search among the sets of one row's terms. The set of all of them must be sufficient.

    `formulas` are the terms' certain answers, in the order in which to try dropping them. `rivals`
    are the classes to rule out. The formulas `given` are taken for granted throughout.
    """

    def __init__(
        self,
        prover: Prover,
        instance: Instance,
        rivals: Collection[int],
        formulas: Sequence[Formula],
        deadline: Deadline,
        given: Sequence[Formula] = (),
    ) -> None:
        self._prover = prover
        self._instance = instance
        self._rivals = rivals
        self._deadline = deadline
        self._formulas = formulas
        self._given = given
        # Sets whose subsets are all insufficient. Most are counterexamples' profiles.
        self._insufficient: list[int] = []
        self.everything = (1 << len(formulas)) - 1
        # The sufficient set that the search has reached, for when time runs out.
        self.reached = self.everything
        # Why some set was taken for insufficient without a counterexample.
        self.doubt: str | None = None

    def under(self, given: Sequence[Formula]) -> "Lattice":
        """A copy that takes less for granted. The set that is `reached` must still suffice."""
        wider = Lattice(
            self._prover, self._instance, self._rivals, self._formulas, self._deadline, given
        )
        wider.resume(self.reached, self._insufficient)
        wider.doubt, wider._narrower = self.doubt, self._narrower
        return wider

    def resume(self, reached: int, insufficient: Iterable[int]) -> None:
        """Take over a closed, sufficient set, and sets that are known not to be."""
        self.reached = reached
        self._insufficient += insufficient

    @property
    def reached_formulas(self) -> list[Formula]:
        return self.formulas_of(self.reached)

    def formulas_of(self, terms: int) -> list[Formula]:
        """Enough to stand for a set: a disjunction is left out if a narrower one is there."""
        narrower = self._narrower
        return [self._formulas[index] for index in members(terms) if not narrower[index] & terms]

    def closure(self, terms: int, within: int) -> int:
        """The set, with every term that it implies. `within` is a closed superset."""
        others = members(within & ~terms)
        return terms | bit_set(i for i in others if self._implies(terms, i, self._deadline))

    def may_descend(self) -> bool:
        """Whether the set that is `reached` has a closed subset that has not been ruled out."""
        return self._lower_cover(self.reached) is not None

    def descend(self, terms: int) -> None:
        """Go from a closed, sufficient set down to a best one."""
        self.reached = terms
        self._drop_unread()
        # Then drop single terms. One that the rest imply may be free once others have gone.
        pending = members(self.reached)
        while pending:
            implied = [index for index in pending if not self._try_without(index)]
            if len(implied) == len(pending):
                break
            pending = implied
        # Terms that imply each other can only be dropped together.
        while (cover := self._lower_cover(self.reached)) is not None:
            if self._is_sufficient(cover, within=self.reached):
                self.reached = cover

    def unexplored(self, in_order: bool) -> int | None:
        """A closed, sufficient set that holds none of the best ones so far, if there is one. It is
        asked once for each best set, while that is the one `reached`.

        `in_order` takes longer, and gives the first such set in a fixed order. The next best
        explanation then owes nothing to which counterexamples happened to be found.
        """
        sets = self._unexplored_sets
        sets.exclude_supersets(self.reached)
        while (terms := sets.propose(self._insufficient, in_order, self._deadline)) is not None:
            if self._is_closed(terms) and self._is_sufficient(terms):
                return terms
        return None

    def drop_implied(self, kept: list[int], deadline: Deadline) -> None:
        """Delete from a list of terms, from its start on, each that the others imply."""

        def is_implied(rest: list[int], index: int) -> bool:
            others = bit_set(rest)
            return not self._is_ruled_out(others) and self._implies(others, index, deadline)

        delete_needless(kept, is_implied)

    @property
    def _instances(self) -> InstanceSolver:
        return self._prover.instances

    @cached_property
    def _literals(self) -> list[int]:
        return list(map(self._instances.literal, self._formulas))

    @cached_property
    def _given_literals(self) -> list[int]:
        return list(map(self._instances.literal, self._given))

    @cached_property
    def _unexplored_sets(self) -> "_UnexploredSets":
        """MARCO's map. It starts with the implications among terms on the same attribute."""
        unexplored = _UnexploredSets(len(self._formulas))
        by_attribute = defaultdict(list)
        for index, formula in enumerate(self._formulas):
            if isinstance(formula, Within):
                by_attribute[formula.position].append((index, formula.values))
        for group in by_attribute.values():
            for premise, narrow in group:
                self._deadline.check()
                for conclusion, wide in group:
                    if premise != conclusion and narrow <= wide:
                        unexplored.imply([premise], conclusion)
        return unexplored

    @cached_property
    def _narrower(self) -> list[int]:
        """For each term that is a disjunction, the terms that have only some of its alternatives.
        Those of a deep hierarchy repeat thousands."""
        alternatives = [frozenset(f.parts if isinstance(f, AnyOf) else [f]) for f in self._formulas]
        return [
            bit_set(index for index, other in enumerate(alternatives) if other < own)
            if len(own) > 1
            else 0
            for own in alternatives
        ]

    def _drop_unread(self) -> None:
        """Where many terms mention nothing that the model reads, try to do without all at once."""
        used = self._prover.model.form.used
        indices = members(self.reached)
        unread = bit_set(i for i in indices if used.isdisjoint(positions(self._formulas[i])))
        if unread.bit_count() >= _MANY_TERMS and self._is_sufficient(self.reached & ~unread):
            self.reached = self.closure(self.reached & ~unread, within=self.reached)

    def _try_without(self, index: int) -> bool:
        """Drop one term if the rest suffice. Return False, untried, if the rest imply it."""
        rest = self.reached & ~(1 << index)
        if self._is_ruled_out(rest):
            return True
        if self._implies(rest, index, self._deadline):
            return False
        if self._is_sufficient(rest, within=self.reached):
            self.reached = rest
        return True

    def _lower_cover(self, terms: int) -> int | None:
        """A maximal proper subset that is closed, and not yet known to be insufficient."""
        # To lie within no insufficient set, the subset must keep a term outside each of them.
        outsides = {terms & ~profile for profile in self._insufficient}
        needed = sum(outside for outside in outsides if outside.bit_count() == 1)
        if needed == terms or 0 in outsides:
            return None
        # The terms that one instance has are always a closed set, so look for an instance.
        lacks_a_term = self._instances.any_of([-literal for literal in self._literals_of(terms)])
        required = [*self._given_and(needed), lacks_a_term]
        for outside in sorted(outsides):
            if not outside & needed:
                required.append(self._instances.any_of(self._literals_of(outside)))
        if not self._instances.exists(required, self._deadline):
            return None
        cover = needed
        for index in reversed(members(terms & ~needed)):
            if self._instances.exists([*required, self._literals[index]], self._deadline):
                required.append(self._literals[index])
                cover |= 1 << index
        return cover

    def _is_closed(self, terms: int) -> bool:
        """Whether the set is closed. Each implication that it breaks is added to the map."""
        closed = True
        for index in members(self.everything & ~terms):
            if self._implies(terms, index, self._deadline):
                premises = members(self._narrower[index] & terms)[:1]
                if not premises:
                    core = set(self._instances.sat.core())
                    premises = [i for i in members(terms) if self._literals[i] in core]
                self._unexplored_sets.imply(premises, index)
                closed = False
        return closed

    def _implies(self, terms: int, index: int, deadline: Deadline) -> bool:
        return bool(self._narrower[index] & terms) or not self._instances.exists(
            [-self._literals[index], *self._given_and(terms)], deadline
        )

    def _is_sufficient(self, terms: int, within: int | None = None) -> bool:
        """Whether the set is proved sufficient.

        `within` is a superset that is known to be, so its certain answers need no second look.
        """
        if self._is_ruled_out(terms):
            return False
        constraints = [*self._given, *self.formulas_of(terms)]
        if within is not None:
            dropped = among(self._formulas, within & ~terms)
            constraints.append(any_of(map(negation, dropped)))
        try:
            found = self._prover.find(constraints, self._rivals, self._deadline, self._instance)
        except OutOfTime:
            raise
        except Undecided as undecided:
            self.doubt = str(undecided)
            self._insufficient.append(terms)
            return False
        if found is None:
            return True
        others = members(self.everything & ~terms)
        profile = terms | bit_set(i for i in others if holds(self._formulas[i], found))
        self._insufficient.append(profile)
        return False

    def _is_ruled_out(self, terms: int) -> bool:
        return any(not terms & ~profile for profile in self._insufficient)

    def _literals_of(self, terms: int) -> list[int]:
        return among(self._literals, terms)

    def _given_and(self, terms: int) -> list[int]:
        return self._given_literals + self._literals_of(terms)


class _UnexploredSets:
    """The sets that are left to look at, as a SAT problem with a variable for each term."""

    def __init__(self, count: int) -> None:
        self._sat = Sat()
        self._chosen = [self._sat.variable() for _ in range(count)]
        self._profiles_seen = 0

    def exclude_supersets(self, terms: int) -> None:
        self._sat.add([-variable for variable in among(self._chosen, terms)])

    def imply(self, premises: Sequence[int], conclusion: int) -> None:
        self._sat.add([self._chosen[conclusion], *(-self._chosen[index] for index in premises)])

    def propose(
        self, insufficient: Sequence[int], in_order: bool, deadline: Deadline
    ) -> int | None:
        """A large set that is left; `in_order`, the one that has the latest terms. Between calls,
        `insufficient` may only be appended to."""
        for profile in insufficient[self._profiles_seen :]:
            outside = ((1 << len(self._chosen)) - 1) & ~profile
            self._sat.add(among(self._chosen, outside))
        self._profiles_seen = len(insufficient)
        self._sat.prefer(self._chosen)
        if not self._sat.solve([], deadline):
            return None
        true = self._with_the_latest_terms(deadline) if in_order else self._sat.model()
        return bit_set(index for index, v in enumerate(self._chosen) if -v not in true)

    def _with_the_latest_terms(self, deadline: Deadline) -> frozenset[int]:
        """After a satisfiable call: the model that has each term if it can, from the last."""
        true = self._sat.model()
        taken: list[int] = []
        for variable in reversed(self._chosen):
            if -variable in true:
                if not self._sat.solve([*taken, variable], deadline):
                    continue
                true = self._sat.model()
            taken.append(variable)
        return true
