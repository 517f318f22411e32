"""Each kind of result, told so that it can be read without knowing logic."""

from collections.abc import Iterator, Sequence

from obx.base.errors import Caveat
from obx.explain.context import Context
from obx.explain.records import terms_changed
from obx.explain.results import Conjunction, Counterfactual, Finding, Sensitivity, Verification
from obx.present.blocks import Block, Heading, Item, Items, Paragraph, Table
from obx.present.wording import (
    class_name,
    conjunction_text,
    counted,
    listed,
    percent,
    value_text,
    why_it_holds,
)
from obx.space.attributes import Instance
from obx.spec.queries import Query

_MOST_CAVEATS = 5


def finding_blocks(context: Context, finding: Finding) -> Iterator[Block]:
    predicted, row = class_name(context, finding.predicted), finding.instance
    conjunctions = finding.conjunctions
    yield Heading(f"Prediction: {predicted}")
    if finding.status == "unknown":
        yield Paragraph(f"No answer: {finding.unsettled}. Nothing is proved.")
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
        yield Heading(f"This instance {shares}, yet gets another prediction:")
        yield _side_by_side(context, {"the row": row, "the other": finding.counterexample})
    yield from caveats_blocks(context.caveats())


def conjunction_item(context: Context, conjunction: Conjunction, row: Instance | None) -> Item:
    coverage = context.coverage(conjunction.formula)
    notes = []
    if coverage is not None:
        notes.append(f"covers {coverage:,} of {counted(len(context.population or ()), 'row')}")
    if not conjunction.best and not conjunction.conditions:
        notes.append("a more general one may exist")
    return Item(conjunction_text(context, conjunction, row), tuple(notes))


def term_reasons(
    context: Context, conjunctions: Sequence[Conjunction], row: Instance
) -> Iterator[Block]:
    terms = dict.fromkeys(term for conjunction in conjunctions for term in conjunction.terms)
    if terms:
        yield Heading("Why the row has these terms:")
        yield Items(tuple(why_it_holds(context, term, row) for term in terms))


def _introduction(context: Context, finding: Finding) -> str:
    if finding.status != "explained":
        alone = "The terms alone do not decide this case, so the explanation adds conditions:"
        return alone if context.spec.mappings else "Because:"
    return "Because:" if len(finding.conjunctions) == 1 else "Each of these is reason enough:"


def _guarantee(finding: Finding, predicted: str) -> str:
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
        }.get(result.reason, f"No answer: {result.unsettled}. Nothing is proved.")
    )
    if result.rows is not None:
        share = f", and {percent(result.agreeing or 0, result.rows)} of them get it" * bool(
            result.rows
        )
        yield Paragraph(f"In the data, the query fits {counted(result.rows, 'row')}{share}.")
    if result.counterexample:
        row = {"the row": result.instance} if result.instance else {}
        title = "a real counterexample" if result.is_real else "counterexample"
        yield _side_by_side(context, {**row, title: result.counterexample})
    yield from caveats_blocks(query.caveats)


def counterfactual_blocks(context: Context, result: Counterfactual) -> Iterator[Block]:
    yield Heading(f"Prediction: {class_name(context, result.predicted)}")
    goal = "another prediction" if result.target is None else class_name(context, result.target)
    if result.other is None:
        unknown = f"No answer: {result.unsettled}. Nothing is proved."
        impossible = f"Proved: no allowed change leads to {goal}."
        yield Paragraph(impossible if result.status == "impossible" else unknown)
    else:
        reached = class_name(context, context.model.form.predict([result.other])[0])
        changes = [
            Item(f"{a.name} from {value_text(a, before)} to {value_text(a, after)}")
            for a, before, after in zip(
                context.space.attributes, result.instance, result.other, strict=True
            )
            if before != after
        ]
        yield Paragraph(f"It would be {reached} with {counted(len(changes), 'change')}:")
        yield Items(tuple(changes))
        for verb, terms in zip(("loses", "gains"), terms_changed(context, result), strict=True):
            if terms:
                labels = [f"“{context.spec.ontology.label(term)}”" for term in terms]
                yield Paragraph(f"The row {verb} {listed(labels)}.")
        unfinished = f"Fewer changes may do: {result.unsettled}."
        yield Paragraph("Proved: fewer changes cannot do it." if result.minimum else unfinished)
    yield from caveats_blocks(context.caveats_without_terms())


def sensitivity_blocks(context: Context, result: Sensitivity, any_row: bool) -> Iterator[Block]:
    names = listed([context.space.attributes[position].name for position in result.positions])
    decision = "any decision" if any_row else "this decision"
    if result.pair:
        yield Heading(f"Yes: {names} alone can change {'a decision' if any_row else decision}.")
        first = "one instance" if any_row else "the row"
        yield _side_by_side(context, {first: result.pair[0], "the other": result.pair[1]})
    elif result.can_change is None:
        yield Heading(f"No answer: {result.unsettled}. Nothing is proved.")
    else:
        yield Heading(f"Proved: {names} alone cannot change {decision}.")
    yield from caveats_blocks(context.caveats_without_terms())


def _side_by_side(context: Context, instances: dict[str, Instance]) -> Table:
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


def caveats_blocks(caveats: Sequence[Caveat]) -> Iterator[Block]:
    if caveats:
        shown = [Item(caveat.message) for caveat in caveats[:_MOST_CAVEATS]]
        if len(caveats) > _MOST_CAVEATS:
            shown.append(
                Item(f"and {len(caveats) - _MOST_CAVEATS:,} more, listed in the JSON form")
            )
        yield Heading("Caveats:")
        yield Items(tuple(shown))
