"""The terms that may be a class's reasons, with what is known of each before any row is seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.prove.instances import InstanceSolver
from obx.reasons.allowed import terms_for
from obx.reasons.by_effect.effects import Effects, Swap
from obx.reasons.by_effect.means import Contrast
from obx.reasons.parts import Part
from obx.solvers.deletion import delete_needless
from obx.space.formulas import AnyOf, Formula, Within, any_of, negation, positions

_SAMPLED_MEMBERS = 50
# A term is against a class if this share of all its effects, by their size, goes that way.
_MOSTLY = 0.75


@dataclass(frozen=True, eq=False)
class Factor:
    """A term, as a reason.

    Its effect is that of the `swap`: donors that lack the term lend the attributes of all the
    mappings that lead to it. That can flatter a term. A subclass's mapping may bring in attributes
    that it does not turn on, and the few who lack a common term may be far better off than most.
    So in the `plain_swap`, all donors lend only the attributes that the term turns on.

    `members` has a bit for each donor with the term, and so many are `lacking` it. Of its
    attributes, `code_count` are codes. It `is_root` if they are all the codes of their group.
    """

    part: Part
    swap: Swap
    plain_swap: Swap
    members: int
    lacking: int
    code_count: int
    is_root: bool


def contrast_for(effects: Effects, predicted: int, deadline: Deadline) -> Contrast:
    """With all other classes. But a middle band's `reason` lines may all push one way, as a
    lender's for “refer” do. They then say why the row has left the bands on the other side."""
    context = effects.context
    classes = tuple(range(len(context.model.classes)))
    below, above = classes[:predicted], classes[predicted + 1 :]
    has_bands = context.model.response is not None

    def contrast_with(others: tuple[int, ...]) -> Contrast:
        neighbours = tuple(other for other in others if abs(other - predicted) == 1)
        return Contrast(predicted, others, rivals=neighbours if has_bands else others)

    if not (has_bands and below and above and predicted in context.reason_lines):
        return contrast_with(below + above)
    formulas = [part.formula for part in terms_for(context, "qualified", predicted)]
    swaps = tuple(Swap(positions(formula), formula) for formula in formulas)

    def choose() -> Contrast:
        for side, opposite in (below, above), (above, below):
            if _are_against(effects, swaps, contrast_with(opposite), deadline):
                return contrast_with(side)
        return contrast_with(below + above)

    return effects.remembered(("contrast", predicted, swaps), choose)


def factor_of(effects: Effects, part: Part, deadline: Deadline) -> Factor:
    groups = effects.context.vocabulary.code_groups

    def make() -> Factor:
        formula = part.formula
        own = positions(_without_implied(effects, formula, deadline))
        members = effects.donors.row_bits(formula)
        read = positions(formula)
        return Factor(
            part,
            swap=Swap(read, formula),
            plain_swap=Swap(own),
            members=members,
            lacking=len(effects.donors) - members.bit_count(),
            code_count=len(frozenset().union(*(read & group for group in groups))),
            is_root=read in groups,
        )

    return effects.remembered((part, groups), make)


def is_against_the_class(
    effects: Effects, factor: Factor, contrast: Contrast, deadline: Deadline
) -> bool:
    """A `reason` line is the expert's word that the term counts towards the class."""
    swaps = [Swap(factor.plain_swap.positions, factor.part.formula)]
    return not factor.part.line and effects.remembered(
        ("against", factor.part, contrast), lambda: _are_against(effects, swaps, contrast, deadline)
    )


def _without_implied(effects: Effects, formula: Formula, deadline: Deadline) -> Formula:
    """A disjunction, less each alternative that the others imply."""
    if not isinstance(formula, AnyOf):
        return formula
    # Each such alternative is on an attribute of its own, so only an assumption could link them.
    are_sets = all(isinstance(part, Within) for part in formula.parts)
    space = effects.context.space
    if are_sets and (not space.assumptions or space.attributes[min(positions(formula))].flag):
        return formula
    instances = InstanceSolver(space)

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


def _are_against(
    effects: Effects, swaps: Sequence[Swap], contrast: Contrast, deadline: Deadline
) -> bool:
    """Whether some terms mostly lower the class's lead, in rows that have them. As many rows are
    sampled from the class as from the rest, since a term may act otherwise there.

    Such a term may still raise it for an unusual row, as “pays regularly” does for someone who pays
    very little. But it would read as a favourable factor.
    """
    reference = effects.reference
    is_own = reference.predictions == contrast.predicted
    against = total = 0.0
    for swap in swaps:
        has_term = reference.rows.meets(swap.term)
        members = reference.sample(_SAMPLED_MEMBERS, has_term & is_own, has_term & ~is_own)
        measured = effects.measure_sample(members, contrast, swap, deadline)
        against -= measured[measured < 0].sum()
        total += np.abs(measured).sum()
    return bool(against > _MOSTLY * total)
