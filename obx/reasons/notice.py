"""The result of `reasons` by effect, whose text is written for the person that it is about."""

from collections.abc import Iterator
from typing import Any

from obx.base.errors import Caveat
from obx.context.context import Context
from obx.models.model import ONLY_MEASURED
from obx.present.wording import class_name, score_text, value_text
from obx.reasons.by_effect.effects import caveats_of_reference
from obx.reasons.found import RowReasons
from obx.reasons.parts import Part
from obx.reasons.result import Reasons, changed_values, coded_label
from obx.results.base import Fields, frozen_result
from obx.results.blocks import Block, Heading, Item, Paragraph, caveats_blocks
from obx.results.phrases import listed, no_answer
from obx.space.attributes import Instance, Values

_OF_MEASURES = "model", "reference", "row"


@frozen_result
class Notice(Reasons):
    """Each of the `reasons` also has an `effect`.

    Each of the `unnamed` is an `attribute` that no allowed term of the row mentions, and whose
    `effect` is above the last reason's. The `reversal` has values of the reasons' attributes with
    which the row gets another class; it is None if none were found.
    """

    unnamed: tuple[Fields, ...]
    reversal: Values | None

    @classmethod
    def _own_fields(cls, context: Context, found: RowReasons) -> dict[str, Any]:
        unnamed = (
            Fields(attribute=context.space.attributes[position].name, effect=effect)
            for position, effect in found.unnamed.items()
        )
        reversal = changed_values(context, found.instance, found.reversal)
        of_measures = (*caveats_of_reference(context), *_of_row(context, found))
        caveats = (*context.caveats(found.instance, found.terms), *of_measures)
        return {"unnamed": tuple(unnamed), "reversal": reversal, "caveats": caveats}

    def _blocks(self) -> Iterator[Block]:
        yield Heading(f"Decision: {class_name(self._context, self._rule.predicted)}")
        if self.score is not None:
            yield Paragraph(f"Score: {score_text(self.score, self._context.model.cuts)}")
        if self.base_rate is None:
            yield Paragraph(no_answer(self.unsettled))
        else:
            yield from self._reasons_blocks()
            yield from map(Paragraph, self._remarks())
        yield from self._proof_blocks()
        # A notice claims no proof, so only a doubt about what it measured concerns its reader.
        doubts = [c for c in self.caveats if c.kind in _OF_MEASURES and c.message != ONLY_MEASURED]
        yield from caveats_blocks(self.caveats if self._is_proof_sought else doubts)

    def _reason_item(self, reason: Fields, part: Part) -> Item:
        return Item(coded_label(reason), (self._facts(part),))

    def _remarks(self) -> Iterator[str]:
        """What is `unnamed` has no wording that the user has allowed, so it is only hinted at."""
        if not self.reasons:
            yield "None of the reasons that can be given counted towards this decision on its own."
        elif self._found.outweighing or any(
            o.effect > self.reasons[0].effect for o in self.unnamed
        ):
            yield "Something else counted for more."
        elif self.unnamed:
            yield "Something else counted as well."
        if reversal := self._found.reversal:
            yield self._reversal_text(reversal)

    def _reversal_text(self, reversal: Instance) -> str:
        context = self._context
        cells = zip(context.space.attributes, reversal, self._row, strict=True)
        changed = [(own, value_text(own, key)) for own, key, was in cells if key != was]
        changes = [f"{own.title} were {value}" for own, value in changed if not own.flag]
        for state in "recorded", "not recorded":
            if codes := [own.title for own, value in changed if own.flag and value == state]:
                changes.append(f"{listed(codes)} were {state}")
        other = class_name(context, context.predict(reversal))
        return f"If {listed(changes)}, and all else were the same, the decision would be {other}."


def _of_row(context: Context, found: RowReasons) -> Iterator[Caveat]:
    for position in found.outweighing:
        name = context.space.attributes[position].title
        yield Caveat("terms", f"{name} counts for more than any reason, but no term on it does")
    if (
        found.score == 1
        and context.model.scored_by == "predict_proba"
        and not context.backend.proves
    ):
        yield Caveat(
            "model", "the probability is 1, and can rise no more, so reasons may be missing"
        )
