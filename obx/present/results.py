"""Each kind of result, told so that it can be read without knowing logic."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_FLOOR, Decimal
from decimal import Context as Rounding

from obx.context.context import Context
from obx.explain.explanations import (
    Conjunction,
    Counterfactual,
    RowExplanations,
    Sensitivity,
    Verification,
)
from obx.explain.records import terms_changed
from obx.present.wording import (
    CUT_SHORT,
    change_text,
    class_name,
    conjunction_text,
    value_text,
    why_it_holds,
)
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, Table, caveats_blocks
from obx.results.phrases import counted, listed, no_answer, percent
from obx.space.attributes import Instance
from obx.spec.queries import Query

_LEAST_COST_SHOWN = 1e-6


def finding_blocks(context: Context, finding: RowExplanations) -> Iterator[Block]:
    predicted, row = class_name(context, finding.predicted), finding.instance
    conjunctions = finding.conjunctions
    yield Heading(f"Prediction: {predicted}")
    if finding.status == "unknown":
        yield Paragraph(no_answer(finding.unsettled))
        return
    if conjunctions:
        yield Paragraph(_introduction(context, finding))
        items = tuple(conjunction_item(context, c, row) for c in conjunctions)
        yield Items(items, numbered=len(items) > 1)
        yield Paragraph(_guarantee(finding, predicted))
    elif finding.status == "needs_excluded":
        yield Paragraph("There is no explanation without the excluded attributes.")
    else:
        yield Paragraph(f"The terms alone do not decide, and then {finding.unsettled}.")
    yield from term_reasons(context, conjunctions, row)
    if finding.counterexample and (context.spec.mappings or not conjunctions):
        shares = "differs from the row in excluded attributes alone"
        if finding.status == "needs_conditions":
            shares = "has all of the row's terms"
        yield Heading(f"This invented instance {shares}, yet gets another prediction:")
        yield values_table(context, {"the row": row, "the other": finding.counterexample})
    yield from caveats_blocks(context.caveats())


def conjunction_item(context: Context, conjunction: Conjunction, row: Instance | None) -> Item:
    coverage = context.coverage(conjunction.formula)
    notes = []
    if coverage is not None:
        notes.append(f"covers {coverage:,} of {counted(len(context.population or ()), 'row')}")
    if conjunction.unsettled:
        notes.append(CUT_SHORT)
    elif not conjunction.best and not conjunction.conditions:
        notes.append("a more general one may exist")
    return Item(conjunction_text(context, conjunction, row), tuple(notes))


def term_reasons(
    context: Context, conjunctions: Sequence[Conjunction], row: Instance
) -> Iterator[Block]:
    terms = dict.fromkeys(term for conjunction in conjunctions for term in conjunction.terms)
    if terms:
        yield Heading("Why the row has these terms:")
        yield Items(tuple(why_it_holds(context, term, row) for term in terms))


def _introduction(context: Context, finding: RowExplanations) -> str:
    if finding.status != "explained":
        alone = "The terms alone do not decide this case, so the explanation adds conditions:"
        return alone if context.spec.mappings else "Because:"
    return "Because:" if len(finding.conjunctions) == 1 else "Each of these is reason enough:"


def _guarantee(finding: RowExplanations, predicted: str) -> str:
    several = len(finding.conjunctions) > 1
    proved = (
        f"Proved: every possible instance that fits {'one of these' if several else 'this'} gets "
        f"the prediction {predicted}, whatever its other values."
    )
    if finding.unsettled:
        return f"{proved} The search is unfinished: {finding.unsettled}."
    if finding.status != "explained":
        return f"{proved} It is one explanation, and there may be others."
    general = f"{'None' if several else 'It'} can{'' if several else 'not'} be made more general"
    others = "there is no other" if finding.complete else "there may be others"
    return f"{proved} {general}, and {others}."


def verification_blocks(context: Context, result: Verification, query: Query) -> Iterator[Block]:
    goal = f"the prediction {class_name(context, result.predicted)}"
    yield Heading(
        {
            "proved": f"Proved: every possible instance that fits the query gets {goal}.",
            "counterexample": f"Refuted: an instance fits the query, yet does not get {goal}.",
            "row_not_covered": f"Refuted: the row itself does not fit {listed(result.unmet)}.",
            "no_instance": "Refuted: no possible instance fits the query.",
        }.get(result.reason, no_answer(result.unsettled))
    )
    if result.rows is not None:
        share = f", and {percent(result.agreeing or 0, result.rows)} of them get it" * bool(
            result.rows
        )
        yield Paragraph(f"In the data, the query fits {counted(result.rows, 'row')}{share}.")
    if result.counterexample:
        row = {"the row": result.instance} if result.instance else {}
        title = "a real counterexample" if result.is_real else "an invented counterexample"
        yield values_table(context, {**row, title: result.counterexample})
    yield from caveats_blocks(query.caveats)


def counterfactual_blocks(context: Context, result: Counterfactual) -> Iterator[Block]:
    yield Heading(f"Prediction: {class_name(context, result.predicted)}")
    goal = "another prediction" if result.target is None else class_name(context, result.target)
    if result.other is None:
        unknown = no_answer(result.unsettled)
        impossible = f"Proved: no allowed change leads to {goal}."
        if not result.movable:
            impossible = "There is no plan, since nothing was allowed to change."
        yield Paragraph(impossible if result.status == "impossible" else unknown)
    else:
        for plan in result, *result.alternatives:
            yield from _plan_blocks(
                context, plan, "It would be" if plan is result else "Or it would be"
            )
            if plan is result:
                yield Paragraph(_how_cheap(result))
    if limits := " ".join(_limits_of_plans(context, result)):
        yield Paragraph(limits)
    yield from caveats_blocks(context.caveats_without_terms())


def _limits_of_plans(context: Context, result: Counterfactual) -> Iterator[str]:
    """What “allowed” and “cheaper” were taken among."""
    names = [attribute.name for attribute in context.space.attributes]
    if result.status == "impossible" and 0 < len(result.movable) < len(names):
        yield f"Only {listed([names[position] for position in result.movable])} could change."
    if result.held:
        held = listed([names[position] for position in result.held])
        yield (
            f"The row's {held} {'is' if len(result.held) == 1 else 'are'} missing, and stayed so: "
            "nothing is proved of plans that supply a value."
        )
    if result.margin:
        yield f"A plan had to clear the cut by {result.margin:g}."


def _plan_blocks(context: Context, plan: Counterfactual, opening: str) -> Iterator[Block]:
    other, attributes = plan.other or plan.instance, context.space.attributes
    reached = class_name(context, context.model.form.predict([other])[0])
    cost = _cost_text(plan) if plan.is_priced else ""
    yield Paragraph(f"{opening} {reached} with {counted(len(plan.changed), 'change')}{cost}:")
    changes = ((attributes[p], plan.instance[p], other[p]) for p in plan.changed)
    yield Items(tuple(Item(change_text(*change)) for change in changes))
    for verb, terms in zip(("loses", "gains"), terms_changed(context, plan), strict=True):
        # What only follows from the others would say the same twice.
        if terms := [
            t for t in terms if t in context.spec.heads or t in context.vocabulary.defined
        ]:
            labels = [f"“{context.spec.ontology.label(term)}”" for term in terms]
            yield Paragraph(f"The row {verb} {listed(labels)}.")


def _cost_text(plan: Counterfactual) -> str:
    cost = plan.cost or 0
    return ", at next to no cost" if 0 < cost < _LEAST_COST_SHOWN else f", at a cost of {cost:.4g}"


def _how_cheap(plan: Counterfactual) -> str:
    if not plan.is_priced:
        unfinished = f"Fewer changes may do: {plan.unsettled}."
        return "Proved: fewer changes cannot do it." if plan.minimum else unfinished
    if not plan.cheapest and plan.lower_bound < _LEAST_COST_SHOWN:
        return "A cheaper plan may exist."
    if not plan.cheapest:
        least = Decimal(plan.lower_bound).normalize(Rounding(3, ROUND_FLOOR))
        return f"A cheaper plan may exist. Proved: none costs less than {least:f}."
    return f"Proved: no plan is cheaper{' by over 0.1%' * (plan.lower_bound != plan.cost)}."


def sensitivity_blocks(context: Context, result: Sensitivity, any_row: bool) -> Iterator[Block]:
    names = listed([context.space.attributes[position].name for position in result.positions])
    decision = "any decision" if any_row else "this decision"
    if result.pair:
        yield Heading(f"Yes: {names} alone can change {'a decision' if any_row else decision}.")
        first = "one instance" if any_row else "the row"
        yield values_table(context, {first: result.pair[0], "the other": result.pair[1]})
    elif result.can_change is None:
        yield Heading(no_answer(result.unsettled))
    else:
        yield Heading(f"Proved: {names} alone cannot change {decision}.")
    yield from caveats_blocks(context.caveats_without_terms())


def values_table(context: Context, instances: dict[str, Instance]) -> Table:
    columns = list(instances.values())
    rows = [
        (attribute.name, *(value_text(attribute, instance[position]) for instance in columns))
        for position, attribute in enumerate(context.space.attributes)
    ]
    rows.append(
        ("prediction", *(class_name(context, p) for p in context.model.form.predict(columns)))
    )
    marked = frozenset(index for index, row in enumerate(rows) if len(set(row[1:])) > 1)
    return Table(("", *instances), tuple(rows), marked)
