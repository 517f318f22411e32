"""The best explanations of a row: MARCO (Liffiton et al., 2016) over the closed sets of its terms.

A set is **closed** if it holds every term of the row that it implies, and **sufficient** if all
its certain answers get the row's class. The best explanations (CQ-OBX) are the minimal sets that
are both. A set is an integer with a bit for each term. A **profile** is the set that some instance
has; a counterexample's profile shows all its subsets to be insufficient.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from obx.base.caching import cached_property
from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.prove.prover import Prover
from obx.solvers.bit_sets import among, bit_set, members
from obx.solvers.deletion import delete_needless
from obx.solvers.sat import Sat
from obx.space.attributes import Instance
from obx.space.formulas import Formula, Within, any_of, holds, negation


class Lattice:
    """`formulas` are the terms' certain answers, the first to be dropped first. `given` is
    taken for granted throughout. The set of all terms must be sufficient."""

    def __init__(
        self,
        prover: Prover,
        instance: Instance,
        rivals: Collection[int],
        formulas: Sequence[Formula],
        deadline: Deadline,
        given: Sequence[Formula] = (),
    ) -> None:
        self._prover, self._instances = prover, prover.instances
        self._instance, self._rivals, self._deadline = instance, rivals, deadline
        self._formulas, self._given = formulas, given
        self._literals = list(map(self._instances.literal, formulas))
        self._given_literals = list(map(self._instances.literal, given))
        self._insufficient: list[int] = []
        self._best: list[int] = []
        self.everything = (1 << len(formulas)) - 1
        # The sufficient set that the search has reached, for when time runs out.
        self.reached = self.everything
        # Why some set was taken for insufficient without a counterexample.
        self.doubt: str | None = None

    def descend(self, terms: int) -> int:
        """From a closed, sufficient set down to a best one."""
        self.reached, pending = terms, members(terms)
        while pending:
            implied = [index for index in pending if not self._try_without(index)]
            pending = implied if len(implied) < len(pending) else []
        while (cover := self._lower_cover(self.reached)) is not None:
            if self._is_sufficient(cover, within=self.reached):
                self.reached = cover
        self._best.append(self.reached)
        return self.reached

    def unexplored(self) -> int | None:
        """A closed, sufficient set that holds none of the best ones so far, if there is one."""
        while self._best:
            self._map.exclude_supersets(self._best.pop())
        while (terms := self._map.propose(self._insufficient, self._deadline)) is not None:
            if self._is_closed(terms) and self._is_sufficient(terms):
                return terms
        return None

    def drop_implied(self, kept: list[int], deadline: Deadline) -> None:
        """Delete from a list of terms, from its start on, each that the others imply."""
        delete_needless(kept, lambda rest, index: self._implies(bit_set(rest), index, deadline))

    @cached_property
    def _map(self) -> "_Map":
        """It knows from the start which terms on one attribute imply which."""
        unexplored, alike = _Map(len(self._formulas)), defaultdict(list)
        for index, formula in enumerate(self._formulas):
            if isinstance(formula, Within):
                alike[formula.position].append((index, formula.values))
        for group in alike.values():
            for premise, narrow in group:
                self._deadline.check()
                for conclusion, wide in group:
                    if premise != conclusion and narrow <= wide:
                        unexplored.imply([premise], conclusion)
        return unexplored

    def _try_without(self, index: int) -> bool:
        """Drop one term if the rest suffice; False if they imply it, so nothing was tried."""
        rest = self.reached & ~(1 << index)
        if self._implies(rest, index, self._deadline):
            return False
        if self._is_sufficient(rest, within=self.reached):
            self.reached = rest
        return True

    def _lower_cover(self, terms: int) -> int | None:
        """A maximal proper subset that is closed, and not yet known to be insufficient."""
        escapes = {terms & ~profile for profile in self._insufficient}
        if not terms or 0 in escapes:
            return None
        needed = sum(escape for escape in escapes if escape.bit_count() == 1)
        any_of_literals = self._instances.any_of
        required = [
            *self._with(needed),
            any_of_literals([-literal for literal in self._of(terms)]),
            *(any_of_literals(self._of(e)) for e in sorted(escapes) if not e & needed),
        ]
        if not self._instances.exists(required, self._deadline):
            return None
        cover = needed
        for index in reversed(members(terms & ~needed)):
            if self._instances.exists([*required, self._literals[index]], self._deadline):
                required.append(self._literals[index])
                cover |= 1 << index
        return cover

    def _is_closed(self, terms: int) -> bool:
        closed = True
        for index in members(self.everything & ~terms):
            if self._implies(terms, index, self._deadline):
                core = set(self._instances.sat.core())
                self._map.imply([i for i in members(terms) if self._literals[i] in core], index)
                closed = False
        return closed

    def _implies(self, terms: int, index: int, deadline: Deadline) -> bool:
        return not self._instances.exists([-self._literals[index], *self._with(terms)], deadline)

    def _is_sufficient(self, terms: int, within: int | None = None) -> bool:
        """`within` is a sufficient superset: its certain answers need no second look."""
        if any(not terms & ~profile for profile in self._insufficient):
            return False
        constraints = [*self._given, *among(self._formulas, terms)]
        if within is not None:
            constraints.append(any_of(map(negation, among(self._formulas, within & ~terms))))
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
        self._insufficient.append(
            terms | bit_set(i for i in others if holds(self._formulas[i], found))
        )
        return False

    def _of(self, terms: int) -> list[int]:
        return among(self._literals, terms)

    def _with(self, terms: int) -> list[int]:
        return self._given_literals + self._of(terms)


class _Map:
    """The sets that are left to look at, as a SAT problem with a variable for each term."""

    def __init__(self, count: int) -> None:
        self._sat = Sat()
        self._chosen = [self._sat.variable() for _ in range(count)]
        self._profiles_seen = 0

    def exclude_supersets(self, terms: int) -> None:
        self._sat.add([-variable for variable in among(self._chosen, terms)])

    def imply(self, premises: Sequence[int], conclusion: int) -> None:
        self._sat.add([self._chosen[conclusion], *(-self._chosen[index] for index in premises)])

    def propose(self, insufficient: Sequence[int], deadline: Deadline) -> int | None:
        """A large set that is left; `insufficient` only ever grows."""
        for profile in insufficient[self._profiles_seen :]:
            self._sat.add([v for index, v in enumerate(self._chosen) if not profile >> index & 1])
        self._profiles_seen = len(insufficient)
        self._sat.prefer(self._chosen)
        if not self._sat.solve([], deadline):
            return None
        true = self._sat.model()
        return bit_set(index for index, v in enumerate(self._chosen) if -v not in true)
