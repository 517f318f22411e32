"""Mappings whose conditions name terms, worked out in order as in stratified Datalog."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from obx.base.errors import LimitError, Problem, SpecError
from obx.ontology.ontology import Ontology
from obx.ontology.reason.graphs import components, path, reach
from obx.ontology.terms import Term
from obx.space.formulas import NEVER, Formula
from obx.space.nesting import is_deeper_than
from obx.space.space import Condition
from obx.spec.spec import Mapping, formulas_by_head

# Formulas are walked by recursion, and Python's stack holds little more than this.
MAX_LEVELS_WRITTEN_OUT = 400


def stratified(
    mappings: Sequence[Mapping],
    uses: dict[int, list[tuple[Term, bool]]],
    ontology: Ontology,
    reread: Callable[[int, dict[Term, Formula]], Condition],
) -> list[Mapping]:
    """`uses` has the terms of some mappings, each with whether it stands under a “not”. `reread`
    gives a mapping's condition, once its terms have formulas."""
    derivations = ontology.derivations([head for mapping in mappings for head in mapping.heads])

    def feeding(terms: list[Term]) -> list[int]:
        heads = derivations.heads_behind(terms)
        return [number for number in uses if heads.intersection(mappings[number].heads)]

    before = {number: feeding([term for term, _ in own]) for number, own in uses.items()}
    done = list(mappings)
    for number in uses:
        done[number] = replace(done[number], condition=Condition(NEVER, ""))
    for circle in components(list(uses), before.__getitem__):
        for number in circle:
            for other in set(circle) & {*feeding([t for t, negated in uses[number] if negated])}:
                way = path(reach([other], before.__getitem__), number)
                raise _circular([mappings[step] for step in reversed(way)])
        # A circle without “not” has a least fixpoint, and a round for each member reaches it.
        for number in circle * len(circle):
            formulas = derivations.formulas((t for t, _ in uses[number]), formulas_by_head(done))
            condition = reread(number, formulas)
            _check_nesting(condition)
            done[number] = replace(done[number], condition=condition, names_terms=True)
    return done


def _check_nesting(condition: Condition) -> None:
    if is_deeper_than(condition.formula, MAX_LEVELS_WRITTEN_OUT):
        message = (
            "with its terms written out, this is nested deeper than the limit of "
            f"{MAX_LEVELS_WRITTEN_OUT} levels"
        )
        raise LimitError(Problem(message, condition.place))


def _circular(circle: Sequence[Mapping]) -> SpecError:
    lines = "".join(
        f"\n  line {m.condition.place and m.condition.place.line}: {m.written}" for m in circle
    )
    message = f"a term depends on its own absence, through “not” and this circle:{lines}"
    return SpecError(Problem(message, circle[0].condition.place))
