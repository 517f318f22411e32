"""Mappings whose conditions name terms, worked out in order as in stratified Datalog."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from obx.base.errors import LimitError, Problem, SpecError
from obx.ontology.reason.derivations import Derivations
from obx.ontology.reason.graphs import components, path, reach
from obx.ontology.terms import Term
from obx.space.formulas import NEVER, Formula
from obx.space.nesting import is_deeper_than
from obx.space.space import Condition
from obx.spec.mapping import Mapping, formulas_by_head

# Formulas are walked by recursion, and Python's stack holds little more than this.
MAX_LEVELS_WRITTEN_OUT = 400


class TermUse(NamedTuple):
    """A term that a mapping's condition names."""

    term: Term
    is_negated: bool


def stratified(
    mappings: Sequence[Mapping],
    uses: dict[int, list[TermUse]],
    derivations: Derivations,
    reread: Callable[[int, dict[Term, Formula]], Condition],
) -> list[Mapping]:
    """The mappings, with each term in a condition replaced by its formula.

    `uses` has an entry for each mapping that names terms, by its index. `reread` gives such a
    mapping's condition, from its index and the formulas of its terms. The `derivations` are from
    all the heads.
    """

    def mappings_behind(used: Iterable[TermUse]) -> list[int]:
        heads = derivations.heads_behind(use.term for use in used)
        return [index for index in uses if heads.intersection(mappings[index].heads)]

    dependencies = {index: mappings_behind(used) for index, used in uses.items()}
    resolved = list(mappings)
    for index in uses:
        resolved[index] = replace(resolved[index], condition=Condition(NEVER, ""))
    for component in components(list(uses), dependencies.__getitem__):
        for index in component:
            behind_not = mappings_behind(use for use in uses[index] if use.is_negated)
            for other in set(component) & set(behind_not):
                cycle = path(reach([other], dependencies.__getitem__), index)
                raise _cycle_error([mappings[step] for step in reversed(cycle)])
        # A cycle without “not” has a least fixpoint, and one round for each member reaches it.
        for _ in range(len(component)):
            for index in component:
                terms = [use.term for use in uses[index]]
                condition = reread(index, derivations.formulas(terms, formulas_by_head(resolved)))
                _check_nesting(condition)
                resolved[index] = replace(resolved[index], condition=condition, names_terms=True)
    return resolved


def _check_nesting(condition: Condition) -> None:
    if is_deeper_than(condition.formula, MAX_LEVELS_WRITTEN_OUT):
        message = (
            "with its terms written out, this is nested deeper than the limit of "
            f"{MAX_LEVELS_WRITTEN_OUT} levels"
        )
        raise LimitError(Problem(message, condition.place))


def _cycle_error(cycle: Sequence[Mapping]) -> SpecError:
    message = "a term depends on its own absence, through “not” and this circle:"
    for mapping in cycle:
        place = mapping.condition.place
        message += f"\n  line {place.line if place else None}: {mapping.written}"
    return SpecError(Problem(message, cycle[0].condition.place))
