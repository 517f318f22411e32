"""Where the terms fall short, and what an edit changes: first on the sample, then on all rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from obx.base.deadline import NO_DEADLINE
from obx.context.context import Context
from obx.reasons.by_effect.effects import Swap, effects_of
from obx.reasons.by_effect.factors import contrast_for
from obx.results.serialising import Json
from obx.space.formulas import positions
from obx.workbench.assessment import AssessedRow, Assessment, reason_labels
from obx.workbench.versions import Version

_WORST_OF_A_CLASS = 5
_CHANGED_ROWS_LISTED = 200
_ROWS_FOR_LEANING = 100


def overview(version: Version) -> Iterator[Json]:
    def figures(numbers: Sequence[int]) -> Json:
        rows = {number: version.assessment.rows[number] for number in numbers}
        return {
            "classes": _by_class(version.context, list(rows.values())),
            "attributes": _attributes(version.context, list(rows.values())),
            "worst": [_row_json(version.context, number, rows[number]) for number in _worst(rows)],
            "given": _given(version.context, list(rows.values())),
        }

    return _in_stages([version], figures)


def comparison(before: Version | None, after: Version) -> Iterator[Json]:
    """There is no `before` where the file has errors."""
    versions = [before, after] if before else [after]

    def figures(numbers: Sequence[int]) -> Json:
        sides = []
        for version in versions:
            known = version.assessment.rows
            rows = [known[number] for number in numbers if number in known]
            context = version.context
            sides.append(
                {"classes": _by_class(context, rows), "attributes": _attributes(context, rows)}
            )
        changed = _changed_rows(before, after, numbers) if before else None
        return {"before": sides[0] if before else None, "after": sides[-1], "changed": changed}

    return _in_stages(versions, figures)


def _in_stages(
    versions: Sequence[Version], figures: Callable[[Sequence[int]], Json]
) -> Iterator[Json]:
    """The `figures` of the sample and then of all rows, with the progress in between."""
    assessments = [version.assessment for version in versions]

    def progress(sizes: list[int]) -> Iterator[Json]:
        wanted = list(zip(assessments, sizes, strict=True))
        for assessment, size in wanted:
            for _ in assessment.working(size):
                done = sum(min(len(own.rows), most) for own, most in wanted)
                yield {"progress": done / sum(sizes)}

    def shown(numbers: list[int], is_sample: bool) -> Json:
        return {"figures": {**figures(numbers), "rows": len(numbers), "is_sample": is_sample}}

    if _does_sample_help(assessments):
        yield from progress([len(own.sample) for own in assessments])
        yield shown(sorted(assessments[0].sample), is_sample=True)
    yield from progress([own.size for own in assessments])
    yield shown(sorted(set().union(*(own.rows for own in assessments))), is_sample=False)


def _does_sample_help(assessments: Sequence[Assessment]) -> bool:
    """Whether there is one sample for all, and it is quicker than all rows."""
    return (
        all(own.sample == assessments[0].sample for own in assessments)
        and any(len(own.sample) < own.size for own in assessments)
        and any(len(own.rows) < own.size for own in assessments)
    )


def _by_class(context: Context, rows: Sequence[AssessedRow]) -> list[Json]:
    classes = []
    for predicted in range(len(context.model.classes)):
        own = [row for row in rows if row.predicted == predicted]
        standings = Counter[str](row.standing for row in own)
        classes.append(
            {
                "rows": len(own),
                **{standing: standings[standing] for standing in ("proved", "measured", "short")},
                "undecided": sum(row.is_proved is None for row in own) if context.proofs else 0,
            }
        )
    return classes


def _attributes(context: Context, rows: Sequence[AssessedRow]) -> list[Json]:
    """Those that move the model. The ones that the terms miss in most rows come first."""
    unnamed = Counter(position for row in rows for position in row.unnamed)
    mentioned = set().union(*map(positions, context.vocabulary.distinct()))
    leaning = context.data_cache.value("leaning", lambda: _leaning(context))
    moving = [position for position, share in leaning.items() if share or unnamed[position]]
    return [
        {
            "name": context.space.attributes[position].name,
            "title": context.space.attributes[position].title,
            "leaning": leaning[position],
            "unnamed": unnamed[position],
            "has_terms": position in mentioned,
        }
        for position in sorted(moving, key=lambda p: (-unnamed[p], p in mentioned, -leaning[p]))
    ]


def _leaning(context: Context) -> dict[int, float]:
    """Each attribute's share of how far the attributes, one at a time, move the model's score."""
    effects, used = effects_of(context, NO_DEADLINE), sorted(context.model.form.used)
    reference, sizes = effects.reference, np.zeros(len(used))
    swaps = [Swap(frozenset({position})) for position in used]
    for predicted, base_rate in enumerate(reference.base_rates):
        if rows := reference.sample(_ROWS_FOR_LEANING, reference.predictions == predicted):
            contrast = contrast_for(effects, predicted, NO_DEADLINE)
            wanted = np.ones((len(rows), len(swaps)), bool)
            measured = effects.measure(rows, contrast, swaps, wanted, NO_DEADLINE)
            sizes += base_rate * np.abs(measured).mean(axis=0)
    return dict(zip(used, (sizes / (sizes.sum() or 1)).tolist(), strict=True))


def _worst(rows: dict[int, AssessedRow]) -> list[int]:
    """Of each class, those with no reasons, and then those whose reasons hold least often. Rows
    with the same reasons would tell nothing new."""

    def rank(number: int) -> tuple[bool, float, int]:
        row = rows[number]
        return bool(row.reasons), 1 if row.share_alike is None else row.share_alike, number

    worst: dict[int, dict[object, int]] = {}
    for number in sorted((n for n, row in rows.items() if row.standing == "short"), key=rank):
        row = rows[number]
        of_class = worst.setdefault(row.predicted, {})
        if len(of_class) < _WORST_OF_A_CLASS:
            of_class.setdefault((frozenset(row.reasons), row.unnamed[:1]), number)
    return sorted((number for own in worst.values() for number in own.values()), key=rank)


def _given(context: Context, rows: Sequence[AssessedRow]) -> list[dict[str, int]]:
    """By class and by a term's id, in how many rows it is a reason."""
    counts = [Counter[str]() for _ in context.model.classes]
    given = Counter((row.predicted, part.term) for row in rows for part in row.reasons)
    for (predicted, term), count in given.items():
        assert term is not None
        counts[predicted][context.spec.ontology.spell(term)] = count
    return list(map(dict, counts))


def _changed_rows(before: Version, after: Version, numbers: Sequence[int]) -> Json:
    """A row's reasons have changed if they read otherwise, or come in another order."""
    old, new = before.assessment.rows, after.assessment.rows
    changed = [
        number
        for number in numbers
        if number in old
        and number in new
        and reason_labels(before.context, old[number].reasons)
        != reason_labels(after.context, new[number].reasons)
    ]
    listed = [
        {
            **_row_json(after.context, number, new[number]),
            "before": reason_labels(before.context, old[number].reasons),
        }
        for number in changed[:_CHANGED_ROWS_LISTED]
    ]
    return {"count": len(changed), "rows": listed}


def _row_json(context: Context, number: int, row: AssessedRow) -> Json:
    return {
        "number": number,
        "predicted": row.predicted,
        "reasons": reason_labels(context, row.reasons),
        "share_alike": row.share_alike,
        "unnamed": [context.space.attributes[position].title for position in row.unnamed],
    }
