"""What either method finds for a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from obx.context.confirming import confirm
from obx.context.context import Context
from obx.ontology.terms import Term
from obx.reasons.measuring import MeasuredRule
from obx.reasons.parts import WeightedReason
from obx.space.attributes import Instance


@dataclass(frozen=True)
class RowReasons:
    """A row's reasons, the weightiest first, and the rule that they make together.

    If time ran out, that is `unsettled`, and they may not be the row's usual reasons. `unnamed` has
    the effect of some attributes by position, and the `reversal` is an instance of another class.
    The `outweighing` attributes count for more than any reason; the row has allowed terms on them,
    but none that counts.
    """

    instance: Instance
    reasons: tuple[WeightedReason, ...]
    rule: MeasuredRule
    unsettled: str | None = None
    score: float | None = None
    unnamed: Mapping[int, float] = field(default_factory=dict)
    outweighing: tuple[int, ...] = ()
    reversal: Instance | None = None

    @property
    def terms(self) -> list[Term]:
        return [part.term for part in self.rule.parts if part.term]

    @property
    def invented(self) -> list[Instance]:
        """The instances that are said to get another class, and are no rows of the reference."""
        guarantee = self.rule.guarantee
        exception = None if guarantee.is_real else guarantee.exception
        return [instance for instance in (self.reversal, exception) if instance]


def replayed(context: Context, found: Sequence[RowReasons]) -> list[RowReasons]:
    """The same with the model's own scores. It is also asked to confirm each class that is claimed.
    One call serves all, since a library is far quicker on a batch."""
    asked = [instance for own in found for instance in (own.instance, *own.invented)]
    asked = list(dict.fromkeys(asked))
    decisions = dict(zip(asked, context.model.decisions(asked), strict=True))
    for own in found:
        predicted = own.rule.predicted
        is_row_confirmed = decisions[own.instance].predicted == predicted
        if not is_row_confirmed or any(decisions[i].predicted == predicted for i in own.invented):
            confirm(context, [own.instance, *own.invented])
    return [replace(own, score=decisions[own.instance].score) for own in found]
