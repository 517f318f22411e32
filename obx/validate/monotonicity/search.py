"""The search for two instances that refute a claim of monotonicity."""

from collections.abc import Iterator

from obx.backends.choice import prover_for
from obx.backends.monotone import MonotoneClaim, OrderedPairs
from obx.backends.pairs import Pair
from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.readable import with_round_numbers
from obx.space.attributes import Instance
from obx.space.formulas import holds
from obx.validate.monotonicity.scores import ClassScore


def find_violation(context: Context, claim: MonotoneClaim, deadline: Deadline) -> Pair | None:
    """A pair at which the model itself goes the wrong way, the lower value first. None is a proof
    that there is none."""
    if context.model.form.used.isdisjoint(claim.positions):
        return None
    row = context.population[0] if context.population else context.space.plain_instance
    ordered = OrderedPairs(context.model, claim, context.space.without_other_codes(row))
    constraints = ordered.constraints()
    score = ClassScore(context.model, claim.predicted)

    def refutes(pair: Instance) -> bool:
        """Whether the pair breaks the claim, as the model itself scores it."""
        if not all(holds(formula, pair) for formula in constraints):
            return False
        lower, higher = claim.sign * score(ordered.pairs.split(pair))
        return bool(lower > higher)

    if score.method:
        suspects = context.backend.score_losses(ordered, deadline)
    else:
        suspects = _class_changes(context, ordered, deadline)
    is_in_doubt = False
    for suspect in suspects:
        if refutes(suspect):
            return ordered.pairs.split(
                with_round_numbers(ordered.space, suspect, refutes, deadline)
            )
        is_in_doubt = True
    if is_in_doubt:
        raise Undecided("a raw score goes the wrong way where the model's output was not seen to")
    return None


def _class_changes(
    context: Context, ordered: OrderedPairs, deadline: Deadline
) -> Iterator[Instance]:
    """A pair in which the class is lost, or for a decreasing claim gained, as the value rises."""
    claim, pairs = ordered.claim, ordered.pairs
    # The first instance of what is found has the class, and the second lacks it.
    model, sought = context.backend.class_changes(pairs, [claim.predicted])
    constraints = ordered.constraints(is_first_lower=claim.is_increasing)
    if found := prover_for(model, pairs.space).find(constraints, sought, deadline, ordered.near):
        having, lacking = pairs.split(found)
        yield found if claim.is_increasing else pairs.joined(lacking, having)
