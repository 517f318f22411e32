"""What `class` and `label` lines add to the ontology."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from obx.base.errors import Place, Problem, SpecError
from obx.ontology.ontology import Ontology
from obx.ontology.read.normalising import TBoxBuilder
from obx.ontology.terms import THING, Named, Term
from obx.spec.spec import ClassLine


def with_class_axioms(ontology: Ontology, lines: Sequence[ClassLine]) -> Ontology:
    """The ontology with the `subclass of` and `equivalent to` parts of the lines."""
    builder = TBoxBuilder(ontology.lexicon.label, ontology.tbox.data_roles)
    for line in lines:
        if line.definition:
            builder.subclass(line.term, line.definition)
            builder.subclass(line.definition, line.term)
    if builder.classes:
        ontology = ontology.merged(builder.build(), builder.auxiliary_labels)
    axioms = [(line.term.iri, parent, line.place) for line in lines for parent in line.parents]
    return ontology.declaring({}, (), axioms) if axioms else ontology


def labelled_iri(term: Term) -> str | None:
    """The name whose label is the term's whole label, if there is one."""
    if isinstance(term, Named):
        return term.iri
    return term.role.iri if term.filler == THING and not term.role.inverse else None


def with_labels(ontology: Ontology, lines: Iterable[tuple[Term, str, Place]]) -> Ontology:
    """The ontology with the labels of `label` lines. The former labels can still be written."""
    labels: dict[str, str] = {}
    for term, label, place in lines:
        iri = labelled_iri(term)
        if iri is None:
            raise SpecError(Problem("a label is for a class, or for “R some Thing”", place))
        if iri in labels:
            raise SpecError(Problem("this term has a “label” line already", place))
        if not label.strip():
            raise SpecError(Problem("a label cannot be empty", place))
        labels[iri] = label
    return replace(ontology, lexicon=ontology.lexicon.relabelled(labels)) if labels else ontology
