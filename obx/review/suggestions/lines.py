"""A suggested term as the two lines that add it to a specification."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from obx.review.draft import fresh_name
from obx.space.formulas import Within
from obx.space.rounding import in_words, spell_roundly
from obx.space.spelling import quote
from obx.spec.spec import Spec

_LONGEST_NAMING_LABEL = 40


@dataclass(frozen=True)
class Lines:
    name: str
    label: str
    condition: str

    @property
    def text(self) -> str:
        return f"class {self.name} {quote(self.label)}\n{self.condition} -> {self.name}"


def lines_for(spec: Spec, terms: Sequence[Sequence[Within]]) -> Iterator[Lines]:
    taken: set[str] = set()
    for term in terms:
        parts = [(spec.space.attributes[part.position], part.values) for part in term]
        spelt = [spell_roundly(*part) for part in parts]
        condition = " and ".join(_either(choices, len(parts) > 1) for choices in spelt)
        label = ", ".join(in_words(*part) for part in parts)
        group = " ".join([*(attribute.name.replace("_", " ") for attribute, _ in parts), "group"])
        words = label if len(label) <= _LONGEST_NAMING_LABEL else group
        yield Lines(fresh_name(words, taken, spec.ontology.lexicon), label, condition)


def _either(choices: Sequence[str], is_part: bool) -> str:
    return f"({' or '.join(choices)})" if is_part and len(choices) > 1 else " or ".join(choices)
