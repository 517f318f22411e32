"""When an axiom can matter: the names that must be in a locality module for it to join.

A trigger is a disjunction of conjunctions of names. `obx.ontology.reason.locality` tests them.

>>> trigger_of(Boolean("or", (Named("A"), Named("B")))) == needing("A") | needing("B")
True
"""

from collections.abc import Iterable

from obx.ontology.read.expressions import Boolean, Expression, Restriction
from obx.ontology.tbox import Trigger
from obx.ontology.terms import BOTTOM, TOP, Named

ALWAYS_TRIGGERED: Trigger = frozenset([frozenset()])
NEVER_TRIGGERED: Trigger = frozenset()

# A conjunction of triggers is multiplied out only up to this size, or to that of its largest part.
_MOST_ALTERNATIVES = 64


def needing(*iris: str) -> Trigger:
    return frozenset([frozenset(iris)])


def any_trigger(triggers: Iterable[Trigger]) -> Trigger:
    return NEVER_TRIGGERED.union(*triggers)


def all_triggers(triggers: Iterable[Trigger]) -> Trigger:
    result = ALWAYS_TRIGGERED
    for trigger in triggers:
        # Dropping a requirement only makes a module larger, so it is a safe way to stay small.
        if len(result) * len(trigger) <= max(_MOST_ALTERNATIVES, len(result), len(trigger)):
            result = frozenset(one | other for one in result for other in trigger)
    return result


def trigger_of(expression: Expression, truth: bool = True) -> Trigger:
    """The names that must not be empty if the expression is to have this truth value anywhere."""
    match expression:
        case Named() if expression == TOP:
            return ALWAYS_TRIGGERED if truth else NEVER_TRIGGERED
        case Named() if expression == BOTTOM:
            return NEVER_TRIGGERED if truth else ALWAYS_TRIGGERED
        case Named(iri):
            return needing(iri) if truth else ALWAYS_TRIGGERED
        case Boolean("not", (operand,)):
            return trigger_of(operand, not truth)
        case Boolean(operator, operands):
            triggers = [trigger_of(operand, truth) for operand in operands]
            # A true `and` and a false `or` need that value of every operand.
            needs_every_operand = truth == (operator == "and")
            return all_triggers(triggers) if needs_every_operand else any_trigger(triggers)
        case Restriction("only", role, filler) if not truth:
            return all_triggers([needing(role.iri), trigger_of(filler, truth=False)])
        case Restriction("min", _, _, 0):
            return ALWAYS_TRIGGERED if truth else NEVER_TRIGGERED
        case Restriction(operator, role, filler, count) if operator != "only":
            is_false_without_links = operator != "max" and count > 0
            if truth == is_false_without_links:
                return all_triggers([needing(role.iri), trigger_of(filler)])
    return ALWAYS_TRIGGERED
