"""The terms as the page lists them, and all that depends on one of them."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice

from obx.ontology.terms import Named, Term, absent_class
from obx.present.wording import NOTHING_RECORDED, definition_of
from obx.results.serialising import Json
from obx.space.conditions import name_of
from obx.space.formulas import Formula, positions
from obx.spec.classes import labelled_iri
from obx.workbench.conditions import condition_reader, form_of
from obx.workbench.cuts import Cut, with_numbers
from obx.workbench.document import Line
from obx.workbench.edits.cuts import MoveCut, all_cuts, terms_with
from obx.workbench.names import is_own, term_json
from obx.workbench.versions import Version
from obx.workbench.words import SIGN_WORDS, condition_words

_MOST_FOUND = 12


def term_list(version: Version) -> list[Json]:
    """Every term that some case has, and every class that the specification declares."""
    spec, vocabulary = version.spec, version.context.vocabulary
    terms = dict.fromkeys([*vocabulary.terms(), *(line.term for line in spec.class_lines)])
    listed = [_brief(version, term) for term in terms]
    return sorted(listed, key=lambda own: own["label"].casefold())


def term_details(version: Version, term: Term) -> Json:
    context, spec, statements = version.context, version.spec, version.statements
    mappings = statements.about(term, "mapping")
    only = mappings[0].text_of(mappings[0].condition_span) if len(mappings) == 1 else None
    form = form_of(context, only) if only else None
    lines = [*mappings, *statements.definitions_behind(mappings)]
    shown = frozenset(context.vocabulary.terms())
    below = (own for own in context.vocabulary.terms() if term in _parents(version, own, shown))
    return {
        **_brief(version, term),
        "definition": definition_of(context, term),
        "form": form and asdict(form),
        "cuts": [_cut_json(version, cut) for cut in all_cuts(version) if cut.line in lines],
        "parents": [term_json(spec, own) for own in _parents(version, term, shown)],
        "kinds": [term_json(spec, own) for own in below],
        "built_from_it": [term_json(spec, own) for own in statements.built_from(term)],
        "reason_for": [
            predicted
            for predicted, own in context.reason_lines.items()
            if any(line.term == term for line in own)
        ],
        "can_rename": labelled_iri(term) is not None,
        "can_delete": is_own(term) or bool(mappings),
    }


def found_classes(version: Version, typed: str) -> list[Json]:
    """By their labels and synonyms. `matched` is the synonym, where that was what matched."""
    spec, found = version.spec, []
    for iri, name in islice(spec.ontology.lexicon.search(typed).items(), _MOST_FOUND):
        is_label = spec.ontology.lexicon.label(iri).casefold() == name
        synonyms = () if is_label else spec.ontology.lexicon.synonyms.get(iri, ())
        found.append(
            {
                **term_json(spec, Named(iri)),
                "matched": next((own for own in synonyms if own.casefold() == name), None),
                "definition": definition_of(version.context, Named(iri)),
            }
        )
    return found


def counts_under_cut(version: Version, edit: MoveCut) -> list[Json]:
    """For each line whose cut moves, the rows of each class that would meet its condition."""
    numbers = edit.numbers(version)
    counts = []
    for cut in numbers:
        statement = replace(cut.line.statement, text=with_numbers(cut.line, numbers))
        formula = _condition_of(version, Line(statement, statement.parsed("")))
        counts.append({"id": asdict(cut.id), "rows": version.counts(formula)})
    return counts


def _brief(version: Version, term: Term) -> Json:
    spec = version.spec
    mappings = version.statements.about(term, "mapping")
    vocabulary = version.context.vocabulary
    formula, is_defined = vocabulary.formula(term), term in vocabulary.defined
    return {
        **term_json(spec, term),
        "conditions": [
            *(condition_words(spec, line["condition"]) for line in mappings),
            *_recorded_words(version, term),
        ],
        "rows": version.counts(formula),
        "is_own": is_own(term),
        "is_defined": is_defined,
        "follows_from_others": is_defined
        or any(own.head != term for own in vocabulary.sources(term)),
    }


def _recorded_words(version: Version, term: Term) -> Iterator[str]:
    """What gives a term that no line defines: a code, the lack of any, or a standard mapping."""
    if absent_class(term):
        yield NOTHING_RECORDED
    for source in version.context.vocabulary.sources(term):
        if source.head == term and source.mapping and source.mapping.is_implied:
            space = version.spec.space
            (name,) = space.names_at(positions(source.formula))
            yield f"it is recorded in {space.title_of(name)}"
        elif source.head == term and source.mapping and source.mapping.imported_from:
            yield f"{source.mapping.condition.text}, by {source.mapping.origin}"


def _parents(version: Version, term: Term, shown: frozenset[Term]) -> list[Term]:
    stated = version.spec.ontology.tbox.superterms.get(term, ())
    declared = version.declared_parents.get(term, ())
    return [own for own in stated if own != term and (own in shown or own in declared)]


def _cut_json(version: Version, cut: Cut) -> Json:
    """With each of its `uses`: itself, and the cuts of other terms at the same boundary."""
    others = [own for own in all_cuts(version) if own is not cut and own.is_same_boundary(cut)]
    is_number = cut.attribute is not None and cut.attribute.is_numeric
    return {
        "id": asdict(cut.id),
        "before": f"{cut.subject} {SIGN_WORDS[cut.relation]}",
        "number": f"{cut.number:f}",
        "after": cut.scale and f"× {cut.scale}",
        "relation": cut.relation,
        "attribute": cut.subject if is_number else None,
        "uses": [_use_json(version, own) for own in (cut, *others)],
    }


def _use_json(version: Version, cut: Cut) -> Json:
    return {
        "id": asdict(cut.id),
        "terms": [term_json(version.spec, term) for term in terms_with(version, cut)],
        "definition": name_of(cut.line["name"]) if cut.line.kind == "define" else None,
        "rows": version.counts(_condition_of(version, cut.line)),
    }


def _condition_of(version: Version, line: Line) -> Formula:
    return (
        condition_reader(version.context).condition(line["condition"], line.statement.text).formula
    )
