"""The terms that may be a class's reasons, with what is known of each before any row is seen."""

from dataclasses import dataclass

import numpy as np

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.prove.instances import InstanceSolver
from obx.reasons.by_effect.effects import Effects, Swap
from obx.reasons.parts import Part
from obx.solvers.deletion import delete_needless
from obx.space.formulas import AnyOf, Formula, any_of, negation, positions

_SAMPLED_MEMBERS = 50
# A term is against a class if this share of all its effects, by their size, goes that way.
_MOSTLY = 0.75


@dataclass(frozen=True, eq=False)
class Factor:
    """A term, as a reason for one class.

    Its effect is that of the `swap`, on the attributes of all the mappings that lead to it. A
    subclass's mapping may bring in attributes that the term does not turn on, and the `own_swap`
    leaves those out. `members` has a bit for each donor with the term; so many are `lacking` it.
    """

    part: Part
    swap: Swap
    own_swap: Swap
    members: int
    lacking: int
    is_against_the_class: bool


def factor_of(effects: Effects, part: Part, predicted: int, deadline: Deadline) -> Factor:
    def make() -> Factor:
        formula = part.formula
        own_swap = Swap(positions(_without_implied(effects, formula, deadline)), formula)
        members = effects.donors.row_bits(formula)
        return Factor(
            part,
            swap=Swap(positions(formula), formula),
            own_swap=own_swap,
            members=members,
            lacking=len(effects.donors) - members.bit_count(),
            # A `reason` line is the expert's word that the term counts towards the class.
            is_against_the_class=not part.line
            and _is_against(effects, own_swap, predicted, deadline),
        )

    return effects.remembered((part, predicted), make)


def _without_implied(effects: Effects, formula: Formula, deadline: Deadline) -> Formula:
    """A disjunction, less each alternative that the others imply."""
    if not isinstance(formula, AnyOf):
        return formula
    instances = InstanceSolver(effects.context.space)

    def is_implied(others: list[Formula], alternative: Formula) -> bool:
        deadline.check()
        rest = any_of(others)
        # The donors settle most cases, and far sooner than the solver.
        if effects.donors.count(rest) < effects.donors.count(formula):
            return False
        try:
            return instances.find([alternative, negation(rest)], deadline) is None
        except OutOfTime:
            raise
        except Undecided:
            return False

    widest_first = sorted(formula.parts, key=lambda part: -len(positions(part)))
    return any_of(delete_needless(widest_first, is_implied))


def _is_against(effects: Effects, swap: Swap, predicted: int, deadline: Deadline) -> bool:
    """Whether the term mostly lowers the class's score, in rows that have it. Half of those are of
    the class, where it may act otherwise than in the rest.

    Such a term may still raise it for an unusual row, as “pays regularly” does for someone who pays
    very little. But it would read as a favourable factor.
    """
    reference = effects.reference
    has_term, is_own = reference.rows.meets(swap.lacking), reference.predictions == predicted
    members = [
        *reference.sample(has_term & is_own, _SAMPLED_MEMBERS),
        *reference.sample(has_term & ~is_own, _SAMPLED_MEMBERS),
    ]
    wanted = np.ones((len(members), 1), bool)
    measured = effects.measure(members, predicted, [swap], wanted, deadline)
    return bool(-measured[measured < 0].sum() > _MOSTLY * np.abs(measured).sum())
