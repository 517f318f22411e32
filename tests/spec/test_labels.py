"""`label` lines."""

import pytest

import obx
from tests.paths import ROOT

HEART = f'ontology "{(ROOT / "ontologies/heart.ttl").as_posix()}"\nattribute age: integer\n'


def test_a_class_or_a_role_gets_another_label_and_keeps_answering_to_the_old():
    spec = obx.parse_spec(
        HEART + 'label OlderAdult "senior"\nLABEL hasFinding some Thing "flagged"\n'
        "age > 64 -> 'older adult'\nage > 80 -> 'senior', hasFinding some Thing"
    )
    assert list(map(spec.ontology.label, spec.heads)) == ["senior", "flagged"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('label OlderAdul "x"', "did you mean OlderAdult"),
        ('label hasFinding some ImagingFinding "x"', "a label is for a class"),
        ('label Man "x"\nlabel Man "y"', "4:7: this term has a “label” line already"),
        ('label Man " "', "cannot be empty"),
    ],
)
def test_a_bad_label_line(lines, message):
    with pytest.raises(obx.SpecError, match=message):
        obx.parse_spec(HEART + lines)


def test_label_is_still_a_name():
    spec = obx.parse_spec("attribute label: {label, other}\nlabel = label -> label")
    assert list(map(spec.ontology.spell, spec.heads)) == ["label"]
