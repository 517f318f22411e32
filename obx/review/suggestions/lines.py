"""A suggested term as the two lines that add it to a specification."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from obx.review.drafting.terms import fresh_name
from obx.space.attributes import Attribute
from obx.space.formulas import Within
from obx.space.rounding import in_words, spell_roundly
from obx.space.spelling import quote
from obx.space.valuesets import ValueSet
from obx.spec.spec import Spec

# A term is named after its label, or after its attributes if the label is longer than this.
_LONGEST_NAMING_LABEL = 40


@dataclass(frozen=True)
class SpecLines:
    name: str
    label: str
    condition: str

    @property
    def text(self) -> str:
        return f"class {self.name} {quote(self.label)}\n{self.condition} -> {self.name}"


def lines_for(spec: Spec, terms: Sequence[Sequence[Within]]) -> Iterator[SpecLines]:
    taken: set[str] = set()
    for term in terms:
        parts = [(spec.space.attributes[part.position], part.values) for part in term]
        label = ", ".join(in_words(attribute, values) for attribute, values in parts)
        if len(label) <= _LONGEST_NAMING_LABEL:
            words = label
        else:
            names = [attribute.name.replace("_", " ") for attribute, _ in parts]
            words = " ".join([*names, "group"])
        yield SpecLines(fresh_name(words, taken, spec.ontology.lexicon), label, _condition(parts))


def _condition(parts: Sequence[tuple[Attribute, ValueSet]]) -> str:
    conjuncts = []
    for attribute, values in parts:
        alternatives = spell_roundly(attribute, values)
        either = " or ".join(alternatives)
        needs_brackets = len(parts) > 1 and len(alternatives) > 1
        conjuncts.append(f"({either})" if needs_brackets else either)
    return " and ".join(conjuncts)
