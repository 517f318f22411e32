import pytest

from obx.base.errors import OntologyError
from obx.ontology.read.loading import load_ontology
from obx.ontology.terms import Role

OBO = "http://purl.obolibrary.org/obo/"


@pytest.fixture
def load(tmp_path):
    def write_and_load(term="", typedef="", header=""):
        (tmp_path / "x.obo").write_text(
            f"format-version: 1.4\nontology: x\n{header}\n[Term]\nid: X:A\n{term}\n\n"
            f"[Typedef]\nid: part_of ! a shorthand\nxref: X:P\n{typedef}\n\n"
            "[Typedef]\nid: near\nxref: X:N\n"
        )
        return load_ontology([tmp_path / "x.obo"])

    return write_and_load


@pytest.mark.parametrize(
    ("term", "typedef", "message"),
    [
        ("relationship: part_of X:B", "is_class_level: true", "line 6 .* class-level"),
        ("intersection_of: part_of X:B", "is_class_level: true ! note", "class-level"),
        ('relationship: part_of X:B {source="a ! b", cardinality="0"}', "", "cardinality"),
        (' relationship: part_of X:B {maxCardinality="0"}', "", "cardinality"),
        ('equivalent_to: X:B {gci_relation="near", gci_filler="X:C"}', "", "gci_relation"),
        ('disjoint_from: X:B {gci_relation="near", gci_filler="X:C"}', "", "gci_relation"),
        ("", "holds_over_chain: near", "malformed holds_over_chain"),
    ],
)
def test_what_would_be_misread_is_refused(load, term, typedef, message):
    with pytest.raises(OntologyError, match=message):
        load(term, typedef)


def test_a_class_level_annotation_is_no_axiom(load):
    flags = "is_class_level: true\nis_metadata_tag: true\nequivalent_to: near"
    tbox = load("relationship: part_of X:B", flags).tbox
    assert not tbox.superterms
    assert not tbox.superroles


def test_equivalent_and_disjoint_relations_are_kept(load):
    tbox = load(typedef="equivalent_to: near ! x\ndisjoint_from: X:Q").tbox
    part, near, other = (Role(f"{OBO}X_{name}") for name in "PNQ")
    assert (tbox.superroles[part], tbox.superroles[near]) == ((near,), (part,))
    assert tbox.disjoint_roles == ((part, other),)


def test_chains_are_listed_as_left_out(load):
    chains = "transitive_over: near\nholds_over_chain: near near\nequivalent_to_chain: X:Q near"
    assert {axiom.text for axiom in load(typedef=chains).tbox.left_out} == {
        f"{first} o X_N SubPropertyOf X_P" for first in ("X_P", "X_N", "X_Q")
    }


def test_the_owl_axioms_of_the_header_are_read(load):
    axioms = rf"Prefix(:=<{OBO}>)\n\nOntology(\nSubClassOf(:X_A :X_B)\n)"
    ontology = load(header=f"owl-axioms: {axioms}\n")
    assert list(ontology.subsumptions()) == [(f"{OBO}X_A", f"{OBO}X_B")]


@pytest.mark.parametrize("stop", [SystemExit(143), KeyboardInterrupt()], ids=repr)
def test_a_signal_during_the_parse_is_no_syntax_error(tmp_path, monkeypatch, stop):
    def stopped(*_):
        raise stop

    monkeypatch.setattr("pyhornedowl.open_ontology_from_string", stopped)
    (tmp_path / "o.obo").write_text("format-version: 1.2\n\n[Term]\nid: X:1\n")
    with pytest.raises(type(stop)):
        load_ontology([tmp_path / "o.obo"])
