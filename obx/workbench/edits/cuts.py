"""Moving a cut, in every chosen line that has it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from obx.ontology.terms import Term
from obx.space.spelling import quote, unquote
from obx.spec.classes import labelled_iri
from obx.workbench.cuts import Cut, CutId, cuts_in, moved
from obx.workbench.document import Splices
from obx.workbench.edits.naming import NAMES_MAY_NOT_FIT, checked_label, relabel
from obx.workbench.edits.proposal import Proposal
from obx.workbench.versions import Version

# A number in a label, which may have commas between its thousands.
_NUMBER_IN_WORDS = re.compile(r"(?<![\w.,])-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?!\w|[.,]\d)")


@dataclass(frozen=True)
class MoveCut:
    """The `lead` is to be at the `number`, and the `cuts` move as far as that."""

    kind: Literal["cut"]
    lead: CutId
    cuts: tuple[CutId, ...]
    number: str

    def numbers(self, version: Version) -> dict[Cut, Decimal]:
        return moved(all_cuts(version), self.lead, self.cuts, self.number)

    def proposal(self, version: Version) -> Proposal:
        splices, numbers = Splices(version.document), self.numbers(version)
        by_term: dict[Term, dict[Cut, Decimal]] = defaultdict(dict)
        for cut, number in numbers.items():
            if number != cut.number:
                splices.replace(cut.line, cut.node, f"{number:f}")
                for term in terms_with(version, cut):
                    by_term[term][cut] = number
        notes = [
            note for term, own in by_term.items() for note in _reword(version, splices, term, own)
        ]
        notes.append(NAMES_MAY_NOT_FIT)
        lead = next(cut for cut in all_cuts(version) if cut.id == self.lead)
        title = f"Move the cut of {lead.subject} from {lead.number:f} to {self.number.strip()}"
        return Proposal(title, splices.text(), tuple(notes))


def all_cuts(version: Version) -> list[Cut]:
    lines = version.document.lines("mapping", "define")
    return version.context.cache.value("cuts", lambda: list(cuts_in(version.spec.space, lines)))


def terms_with(version: Version, cut: Cut) -> list[Term]:
    """The heads of the mappings that have the cut, or that use the definition which has it."""
    statements, mappings = version.statements, [cut.line]
    if cut.line.kind == "define":
        every = version.document.lines("mapping")
        mappings = [line for line in every if cut.line in statements.definitions_behind([line])]
    return list(dict.fromkeys(term for line in mappings for term in statements.subjects(line)))


def _reword(
    version: Version, splices: Splices, term: Term, numbers: dict[Cut, Decimal]
) -> list[str]:
    """A label or a wording that names the old number would now be false. Gives a note on each."""
    spec, changes = version.spec, {}
    label = spec.ontology.label(term)
    if labelled_iri(term) and (new := _with_new_numbers(label, numbers)) != label:
        relabel(version, splices, term, checked_label(spec, new, renamed=term))
        changes[label] = new
    for line in version.statements.about(term, "reason"):
        wording = unquote(line.parts[1] or "")
        if (new := _with_new_numbers(wording, numbers)) != wording:
            splices.replace(line, line.parts[1], quote(new))
            changes[wording] = new
    return [f"“{old}” becomes “{new}”." for old, new in changes.items()]


def _with_new_numbers(words: str, numbers: dict[Cut, Decimal]) -> str:
    """Where it is in doubt which number is the cut, as in "stage 2: at least 2", none changes."""
    for cut, new in numbers.items():
        # A number in the attribute's own name is no cut.
        name = re.escape(cut.subject).replace("_", "[_ ]")
        masked = re.sub(name, lambda own: "_" * len(own[0]), words, flags=re.IGNORECASE)
        found = _NUMBER_IN_WORDS.finditer(masked)
        same = [own for own in found if Decimal(own[0].replace(",", "")) == cut.number]
        if len(same) == 1 and not cut.scale:
            spelt = f"{new:,f}" if "," in same[0][0] else f"{new:f}"
            words = words[: same[0].start()] + spelt + words[same[0].end() :]
    return words
