"""What an edit does to other terms and to the rows, as seen by comparing two versions."""

from collections.abc import Iterator

import numpy as np

from obx.base.errors import QueryError
from obx.ontology.terms import Term
from obx.results.phrases import counted, listed
from obx.results.serialising import Json
from obx.space.formulas import NEVER
from obx.workbench.edits.cuts import has_number
from obx.workbench.edits.naming import is_impossible
from obx.workbench.names import quoted, term_json
from obx.workbench.versions import Version

_MOST_LISTED = 30


def changed_terms(before: Version, after: Version) -> list[Json]:
    """The terms that other cases have now, with the rows that have each before and after."""
    old, new = before.context.vocabulary, after.context.vocabulary
    return [
        {
            **term_json((before if new.formula(term) == NEVER else after).spec, term),
            "before": before.rows.count(old.formula(term)),
            "after": after.rows.count(new.formula(term)),
        }
        for term in _changed(before, after)[:_MOST_LISTED]
    ]


def refuse_emptied_terms(before: Version, after: Version) -> None:
    """A cut may be moved past the other end of a neighbour's range."""
    space, heads = after.context.space, set(after.spec.heads)
    for term in _changed(before, after):
        old, new = (own.context.vocabulary.formula(term) for own in (before, after))
        if term in heads and is_impossible(space, new) and not is_impossible(space, old):
            raise QueryError(f"No possible case would have {quoted(before.spec, term)} any longer.")


def notes(before: Version, after: Version) -> Iterator[str]:
    yield from _on_names(before, after)
    yield from _on_hidden_terms(before, after)
    if lost := len(np.setdiff1d(before.numbers, after.numbers)):
        yield f"{counted(lost, 'row')} of the table would no longer fit, and be left out."


def _changed(before: Version, after: Version) -> list[Term]:
    old, new = before.context.vocabulary, after.context.vocabulary
    every = dict.fromkeys([*new.terms(), *old.terms()])
    return [term for term in every if old.formula(term) != new.formula(term)]


def _on_names(before: Version, after: Version) -> Iterator[str]:
    """A name that no longer fits its cases would make a proof read as false."""
    staying = set(before.context.vocabulary.terms()) & set(after.context.vocabulary.terms())
    kept = [
        words
        for term in _changed(before, after)
        if term in staying
        for words in _words_for(before, term)
        if words in _words_for(after, term)
    ]
    if numbered := [f"“{words}”" for words in dict.fromkeys(kept) if has_number(words)]:
        yield (
            f"Other cases will count as {listed(numbered[:_MOST_LISTED])}. A number in such a name "
            "may now be wrong, and then so is each explanation that uses it."
        )
    elif kept:
        yield "Check that the names of the terms that change still fit them."


def _words_for(version: Version, term: Term) -> list[str]:
    wordings = (line.text for line in version.spec.reason_lines if line.term == term)
    return [version.spec.ontology.label(term), *filter(None, wordings)]


def _on_hidden_terms(before: Version, after: Version) -> Iterator[str]:
    vocabulary = after.context.vocabulary
    for term in after.spec.heads:
        used = vocabulary.distinct().get(vocabulary.formula(term), term)
        if used != term and term not in before.spec.heads:
            yield (
                f"Exactly the same cases have {quoted(after.spec, used)}, and reasons will use "
                f"that instead of {quoted(after.spec, term)}. To see your own word there, rename "
                "that term."
            )
