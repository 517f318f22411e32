"""A specification's mappings in R2RML, so that a system such as Ontop gives rows the same terms.

`R some C` becomes a link to a blank node of the class C, one for each row.
"""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from obx.base.errors import LimitError, QueryError
from obx.export.rdf import literal, reference, written_value
from obx.export.sql import select
from obx.export.sql_columns import quoted
from obx.obda.expressions import Column
from obx.obda.triple_maps import TYPE, TermMap
from obx.ontology.tbox import AUXILIARY
from obx.ontology.terms import THING, XSD, Exists, Named, Term
from obx.ontology.value_axioms import individual_in
from obx.ontology.values import as_value
from obx.space.formulas import Formula, all_of
from obx.spec.data_properties import DataPropertyTie
from obx.spec.spec import Spec

_PREFIX = "@prefix rr: <http://www.w3.org/ns/r2rml#> ."
_PLACE = re.compile(r"(?<!\\)\{[^{}]+\}")
_DATATYPES = {"integer": XSD + "integer", "real": XSD + "decimal"}


def to_r2rml(spec: Spec, *, table: str | None = None, subject: str | None = None) -> str:
    """The specification's mappings over the `table`, in Turtle. `subject` is the template of a
    row's IRI, such as http://example.org/patient/{id}. A `mappings` line gives both their defaults.

    A mapping that R2RML cannot hold is a warning, and a comment in the text.
    """
    table = table or (spec.imported.table if spec.imported else None)
    subject = subject or (_as_written(spec.imported.template) if spec.imported else None)
    if not table or not subject or not _PLACE.search(subject):
        raise QueryError(
            "R2RML needs the name of the table, and a subject: the template of a row's IRI, such "
            "as http://example.org/patient/{id}"
        )
    writer = _Writer(spec, table, subject)
    for mapping in spec.mappings:
        for head in mapping.heads:
            if not writer.is_from_a_tie(head, mapping.condition.formula):
                writer.add(mapping.origin, writer.of_head(head, mapping.condition.formula))
    for tie in spec.property_ties:
        writer.add(tie.imported_from or f"the “as” of {tie.attribute.name}", writer.of_tie(tie))
    for left_out in spec.imported.left_out if spec.imported else ():
        cause = f"it reads {left_out.cause}" if left_out.kind == "columns" else left_out.cause
        writer.omit(f"{left_out.triple_map} is left out, wholly or in part: {cause}")
    for side in spec.imported.descriptions.used if spec.imported else ():
        if side.triple_map.predicate != TYPE:
            writer.omit(
                "what the imported mappings say of individuals is left out, but for classes"
            )
    for omission in writer.omissions:
        warnings.warn(omission, stacklevel=2)
    return "\n\n".join([_PREFIX, *writer.blocks]) + "\n"


@dataclass
class _Writer:
    spec: Spec
    table: str
    subject: str

    def __post_init__(self) -> None:
        self.blocks: list[str] = []
        self.omissions: list[str] = []

    @property
    def _row(self) -> str:
        """A column that stands alone holds the whole IRI, and must not be encoded."""
        if _PLACE.fullmatch(self.subject):
            return f"rr:column {literal(self.subject[1:-1])} ; rr:termType rr:IRI"
        return f"rr:template {literal(self.subject)}"

    def add(self, origin: str, triples_maps: Iterator[str]) -> None:
        try:
            for body in list(triples_maps):
                name = f"<urn:obx:mapping#{len(self.blocks) + 1}>"
                self.blocks.append(f"{_comment(origin)}\n{name} a rr:TriplesMap ;\n{body} .")
        except (QueryError, LimitError) as error:
            self.omit(f"{origin} is left out: {error}")

    def omit(self, omission: str) -> None:
        if omission not in self.omissions:
            self.omissions.append(omission)
            self.blocks.append(_comment(omission))

    def is_from_a_tie(self, head: Term, formula: Formula) -> bool:
        """Its values are written as they are, and the ontology draws these conclusions."""
        if isinstance(head, Named):
            return head.iri.startswith(AUXILIARY)
        ties = (tie for tie in self.spec.property_ties if tie.role == head.role.iri)
        return any(formula == _with_a_value(tie) for tie in ties)

    def of_head(self, head: Term, formula: Formula) -> Iterator[str]:
        row = self._row
        if own := as_value(head):
            yield self._link(
                formula,
                own.role.iri,
                row,
                f"rr:constant {written_value(own.value)}",
                own.role.inverse,
            )
            yield from self._classes_of(head, formula, f"rr:constant {written_value(own.value)}")
        elif isinstance(head, Named):
            yield self._triples_map(formula, f"{row} ; rr:class {reference(head.iri)}")
        else:
            yield from self._of_some(head, formula, row)

    def of_tie(self, tie: DataPropertyTie) -> Iterator[str]:
        column = "rr:column " + literal(quoted(tie.attribute.name, '"'))
        if datatype := _DATATYPES.get(tie.attribute.kind):
            column += f" ; rr:datatype {reference(datatype)}"
        yield self._link(_with_a_value(tie), tie.role, self._row, column)

    def _of_some(self, head: Exists, formula: Formula, row: str) -> Iterator[str]:
        if head.role.iri in self.spec.ontology.tbox.data_roles:
            raise QueryError("R2RML cannot say that a data property has a value, and not which")
        template = "_".join([f"b{len(self.blocks)}", *_PLACE.findall(self.subject)])
        blank = f"rr:template {literal(template)} ; rr:termType rr:BlankNode"
        yield self._link(formula, head.role.iri, row, blank, head.role.inverse)
        yield from self._classes_of(head, formula, blank)
        if head.filler != THING and not head.filler.startswith(AUXILIARY):
            yield self._triples_map(formula, f"{blank} ; rr:class {reference(head.filler)}")

    def _classes_of(self, head: Term, formula: Formula, subject: str) -> Iterator[str]:
        """Those that imported mappings give the individual which the head links to."""
        if self.spec.imported and (individual := individual_in(head)):
            for iri in self.spec.imported.descriptions.classes_of(individual):
                yield self._triples_map(formula, f"{subject} ; rr:class {reference(iri)}")

    def _link(
        self, formula: Formula, role: str, row: str, other: str, is_inverse: bool = False
    ) -> str:
        subject, value = (other, row) if is_inverse else (row, other)
        pair = f"rr:predicate {reference(role)} ; rr:objectMap [ {value} ]"
        return f"{self._triples_map(formula, subject)} ;\n  rr:predicateObjectMap [ {pair} ]"

    def _triples_map(self, formula: Formula, subject: str) -> str:
        *schemas, name = self.table.split(".")
        sql = select(formula, self.spec.space, name, schemas=schemas)
        return f"  rr:logicalTable [ rr:sqlQuery {literal(sql)} ] ;\n  rr:subjectMap [ {subject} ]"


def _as_written(template: TermMap) -> str | None:
    """None for a blank node, or for a key that SQL computes."""
    is_plain = all(isinstance(own, Column) for own in template.expressions)
    return str(template) if template.type == "iri" and is_plain else None


def _with_a_value(tie: DataPropertyTie) -> Formula:
    return all_of([tie.where, tie.space.within(tie.position, tie.attribute.regular)])


def _comment(text: str) -> str:
    return "# " + " ".join(text.split())
