"""Moving a cut, in every chosen line that has it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from obx.base.errors import QueryError
from obx.ontology.terms import Term
from obx.space.spelling import quote, unquote
from obx.spec.classes import labelled_iri
from obx.workbench.cuts import Cut, CutId, cuts_in, moved
from obx.workbench.document import Splices
from obx.workbench.edits.labels import checked_label, relabel
from obx.workbench.edits.proposal import Proposal
from obx.workbench.names import is_own, quoted
from obx.workbench.versions import Version

# A number in a label, which may have commas between its thousands.
_NUMBER_IN_WORDS = re.compile(r"(?<![\w.,])-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?!\w|[.,]\d)")


@dataclass(frozen=True)
class MoveCut:
    """The `lead` is to be at the `number`, and the `cuts` move as far as that. `labels` has those
    that the user has typed, by the term's id."""

    kind: Literal["cut"]
    lead: CutId
    cuts: tuple[CutId, ...]
    number: str
    labels: Mapping[str, str] = field(default_factory=dict)

    def numbers(self, version: Version) -> dict[Cut, Decimal]:
        return moved(all_cuts(version), self.lead, self.cuts, self.number)

    def new_labels(self, version: Version) -> dict[Term, str]:
        """For each term with a moving cut and a number in its label. The ontology's labels are not
        changed unasked, since "type 2 diabetes" names no cut."""
        ontology, labels = version.spec.ontology, {}
        for term, numbers in self._by_term(version).items():
            label = ontology.label(term)
            if labelled_iri(term) and has_number(label):
                if is_own(term) or version.statements.about(term, "label"):
                    label = _with_new_numbers(label, numbers)
                labels[term] = self.labels.get(ontology.spell(term), label)
        return labels

    def proposal(self, version: Version) -> Proposal:
        spec, splices = version.spec, Splices(version.document)
        for cut, number in self.numbers(version).items():
            if number != cut.number:
                splices.replace(cut.line, cut.node, f"{number:f}")

        reworded = {}
        for term, label in self.new_labels(version).items():
            if label != spec.ontology.label(term):
                relabel(version, splices, term, _free_label(version, term, label))
                reworded[spec.ontology.label(term)] = label
        for term, numbers in self._by_term(version).items():
            for line in version.statements.about(term, "reason"):
                wording = unquote(line["wording"] or "")
                if (new := _with_new_numbers(wording, numbers)) != wording:
                    splices.replace(line, line["wording"], quote(new))
                    reworded[wording] = new

        lead = next(cut for cut in all_cuts(version) if cut.id == self.lead)
        title = f"Move the cut of {lead.subject} from {lead.number:f} to {self.number.strip()}"
        notes = [f"“{old}” becomes “{new}”." for old, new in reworded.items()]
        typed = filter(has_number, self.labels.values())
        notes += (
            f"Check that the number that you typed in “{own}” fits this cut." for own in typed
        )
        return Proposal(title, splices.text(), tuple(notes))

    def _by_term(self, version: Version) -> dict[Term, dict[Cut, Decimal]]:
        by_term: dict[Term, dict[Cut, Decimal]] = defaultdict(dict)
        for cut, number in self.numbers(version).items():
            for term in terms_with(version, cut):
                by_term[term][cut] = number
        return by_term


def has_number(words: str) -> bool:
    return bool(_NUMBER_IN_WORDS.search(words))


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


def _free_label(version: Version, term: Term, label: str) -> str:
    try:
        return checked_label(version.spec, label, renamed=term)
    except QueryError as error:
        raise QueryError(f"{quoted(version.spec, term)} would become “{label}”. {error}") from None


def _with_new_numbers(words: str, numbers: dict[Cut, Decimal]) -> str:
    """Where it is in doubt which number is the cut, as in "stage 2: at least 2", none changes."""
    for cut, new in numbers.items():
        # A number in the attribute's own name is no cut.
        name = re.escape(cut.subject).replace("_", "[_ ]")
        masked = re.sub(name, lambda own: "_" * len(own[0]), words, flags=re.IGNORECASE)
        found = {own: Decimal(own[0].replace(",", "")) for own in _NUMBER_IN_WORDS.finditer(masked)}
        naming_it = [own for own, number in found.items() if number in cut.spellings]
        if len(naming_it) == 1 and not cut.scale and new != cut.number:
            (own,) = naming_it
            number = (found[own] + new - cut.number).normalize()
            spelt = f"{number:,f}" if "," in own[0] else f"{number:f}"
            words = words[: own.start()] + spelt + words[own.end() :]
    return words
