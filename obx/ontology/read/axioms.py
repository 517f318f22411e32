"""An ontology from its triples, by the mapping of OWL 2 to RDF, read backwards."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from obx.ontology.lexicon import Lexicon
from obx.ontology.read.expressions import (
    CONSTRUCTORS,
    Boolean,
    Expression,
    ExpressionReader,
    Restriction,
    show,
    show_node,
    show_role,
)
from obx.ontology.read.labels import literals_of, read_labels
from obx.ontology.read.normalising import TBoxBuilder
from obx.ontology.read.triggers import (
    ALWAYS_TRIGGERED,
    NEVER_TRIGGERED,
    any_trigger,
    needing,
    trigger_of,
)
from obx.ontology.read.triples import Node, Triples, is_iri
from obx.ontology.tbox import NO_AXIOM, TBox
from obx.ontology.terms import (
    BOTTOM,
    NOTHING,
    OWL,
    RDF,
    RDFS,
    SKOS,
    THING,
    TOP,
    XSD,
    Named,
    Role,
    local_name,
)
from obx.ontology.values import nominal

_SWRL = "http://www.w3.org/2003/11/swrl#"
_OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
_SKOS_HIERARCHY = ("broader", "broaderTransitive", "narrower", "narrowerTransitive")
_SYNONYMS = (
    SKOS + "altLabel",
    *(f"{_OBO_IN_OWL}has{scope}Synonym" for scope in ("Exact", "Narrow", "Broad", "Related")),
)
_ANNOTATIONS = (
    *(RDFS + name for name in ("label", "comment", "seeAlso", "isDefinedBy")),
    OWL + "deprecated",
)
_UNIVERSAL_ROLES = {OWL + "topObjectProperty", OWL + "topDataProperty"}
_EMPTY_ROLES = {OWL + "bottomObjectProperty", OWL + "bottomDataProperty"}
_CHARACTERISTICS_LEFT_OUT = {
    "TransitiveProperty": "transitive",
    "FunctionalProperty": "functional",
    "InverseFunctionalProperty": "inverse functional",
}


_R2RML = "http://www.w3.org/ns/r2rml#"
_PREFIXES = {OWL: "owl", RDFS: "rdfs", SKOS: "skos"}
# Predicates that look like inclusions, each with the ends that a reader would take for the premise.
_SUBJECT, _OBJECT, _BOTH = slice(1), slice(1, 2), slice(2)
_LOOKALIKES = {
    **{SKOS + name: _SUBJECT for name in ("broader", "broaderTransitive", "broadMatch")},
    **{SKOS + name: _OBJECT for name in ("narrower", "narrowerTransitive", "narrowMatch")},
    SKOS + "exactMatch": _BOTH,
    OWL + "sameAs": _BOTH,
}
_STANDARD_PREDICATES = {
    namespace + name
    for namespace, names in {
        RDFS: "subClassOf subPropertyOf domain range label comment seeAlso isDefinedBy member",
        OWL: (
            "allValuesFrom annotatedProperty annotatedSource annotatedTarget assertionProperty "
            "backwardCompatibleWith cardinality complementOf datatypeComplementOf deprecated "
            "differentFrom disjointUnionOf disjointWith distinctMembers equivalentClass "
            "equivalentProperty hasKey hasSelf hasValue imports incompatibleWith intersectionOf "
            "inverseOf maxCardinality maxQualifiedCardinality members minCardinality "
            "minQualifiedCardinality onClass onDataRange onDatatype oneOf onProperties onProperty "
            "priorVersion propertyChainAxiom propertyDisjointWith qualifiedCardinality sameAs "
            "someValuesFrom sourceIndividual targetIndividual targetValue unionOf versionInfo "
            "versionIRI withRestrictions"
        ),
    }.items()
    for name in names.split()
}


def read_ontology(triples: Triples, language: str, skos: bool = False) -> tuple[TBox, Lexicon]:
    if skos:
        _concepts_as_classes(triples)
    reader = _AxiomReader(triples, language, skos)
    reader.read_class_axioms()
    reader.read_role_axioms()
    reader.read_characteristics()
    reader.read_swrl_rules()
    reader.read_built_in_roles()
    reader.read_assertions()
    reader.read_lookalikes()
    return reader.builder.build(), reader.lexicon()


def _concepts_as_classes(triples: Triples) -> None:
    for concept, kind in list(triples.pairs(RDF + "type")):
        if kind == SKOS + "Concept":
            triples.add(concept, RDF + "type", OWL + "Class")
    for name in _SKOS_HIERARCHY:
        for subject, value in list(triples.pairs(SKOS + name)):
            if isinstance(value, str):
                sub, sup = (subject, value) if name.startswith("broader") else (value, subject)
                triples.add(sub, RDFS + "subClassOf", sup)


class _AxiomReader:
    def __init__(self, triples: Triples, language: str, skos: bool) -> None:
        self._triples = triples
        typed: dict[Node, set[str]] = defaultdict(set)
        for subject, kind in triples.pairs(RDF + "type"):
            typed[kind].add(subject)
        self._subjects_by_type = typed
        self._individuals = set(filter(is_iri, typed[OWL + "NamedIndividual"]))
        self._labels, self._other_labels = read_labels(triples, language)
        self._read_as_subclass: set[str] = set()
        if skos:
            self._read_as_subclass = {SKOS + name for name in _SKOS_HIERARCHY}
            for iri, text in literals_of(triples, [SKOS + "altLabel"]):
                self._other_labels[iri] = (*self._other_labels.get(iri, ()), text.value)
        self._expressions = ExpressionReader(triples, typed[RDFS + "Datatype"])
        object_roles = typed[OWL + "ObjectProperty"]
        data_roles = typed[OWL + "DatatypeProperty"] - object_roles
        self._annotation_properties = typed[OWL + "AnnotationProperty"] - object_roles - data_roles
        plain_roles = typed[RDF + "Property"] - self._annotation_properties
        roles = (object_roles | data_roles | plain_roles) - _UNIVERSAL_ROLES
        self.builder = TBoxBuilder(Lexicon(labels=self._labels).label, data_roles)
        self.builder.classes.update(filter(is_iri, typed[OWL + "Class"]))
        self.builder.classes.update(filter(is_iri, typed[RDFS + "Class"]))
        self.builder.roles.update(filter(is_iri, roles))

    def lexicon(self) -> Lexicon:
        classes = frozenset(self.builder.classes - {THING, NOTHING})
        names = classes | self.builder.roles
        labels = {iri: label for iri, label in self._labels.items() if iri in names}
        return Lexicon(
            classes=classes,
            roles=frozenset(self.builder.roles),
            labels=labels | self.builder.auxiliary_labels,
            individuals={iri: self._labels.get(iri) for iri in self._individuals},
            other_labels=self._other_labels,
            synonyms=self._synonyms(),
            obsolete=self._obsolete_names(),
            annotations={
                predicate: dict(self._triples.by_subject(predicate))
                for predicate in self._triples.predicates
                if self._is_annotation(predicate)
            },
            has_unread_concepts=bool(self._subjects_by_type[SKOS + "Concept"] - classes),
        )

    def _synonyms(self) -> dict[str, tuple[str, ...]]:
        synonyms = defaultdict(set)
        for iri, text in literals_of(self._triples, _SYNONYMS):
            synonyms[iri].add(text.value)
        return {iri: tuple(sorted(texts)) for iri, texts in synonyms.items()}

    def _obsolete_names(self) -> frozenset[str]:
        flags = literals_of(self._triples, [OWL + "deprecated"])
        flagged = frozenset(iri for iri, text in flags if text.value in ("true", "1"))
        classes = self._subjects_by_type[OWL + "DeprecatedClass"]
        roles = self._subjects_by_type[OWL + "DeprecatedProperty"]
        return flagged | classes | roles

    def _is_annotation(self, predicate: str) -> bool:
        if predicate.startswith((OWL, RDF, RDFS, XSD, _SWRL)):
            return predicate in _ANNOTATIONS
        return predicate not in self.builder.roles

    def read_class_axioms(self) -> None:
        triples, builder, read = self._triples, self.builder, self._expressions.expression
        for sub, sup in triples.pairs(RDFS + "subClassOf"):
            builder.subclass(read(sub), read(sup))
        for one, other in triples.pairs(OWL + "equivalentClass"):
            if not self._expressions.is_datatype(one):
                self._equate(read(one), read(other))
        for constructor in CONSTRUCTORS:
            for iri, _ in triples.pairs(constructor):
                if is_iri(iri) and not self._expressions.is_datatype(iri):
                    self._equate(Named(iri), self._expressions.definition(iri))
        for one, other in triples.pairs(OWL + "disjointWith"):
            builder.disjoint([read(one), read(other)])
        for members in self._groups("AllDisjointClasses"):
            builder.disjoint(list(map(read, members)))
        for whole, head in triples.pairs(OWL + "disjointUnionOf"):
            alternatives = tuple(map(read, triples.members(head)))
            builder.disjoint(alternatives)
            self._equate(read(whole), Boolean("or", alternatives))
        for owner, head in triples.pairs(OWL + "hasKey"):
            keys = ", ".join(map(show_node, triples.members(head)))
            text = f"{show(read(owner), builder.name)} HasKey {keys}"
            builder.leave_out("key", text, [], trigger_of(read(owner)))

    def read_role_axioms(self) -> None:
        triples, builder, read = self._triples, self.builder, self._expressions.expression
        for sub, sup in self._role_pairs(RDFS + "subPropertyOf"):
            if sup.iri not in _UNIVERSAL_ROLES:
                builder.subrole(sub, sup)
        inverses = [(one, other.inverted) for one, other in self._role_pairs(OWL + "inverseOf")]
        for one, other in *self._role_pairs(OWL + "equivalentProperty"), *inverses:
            builder.subrole(one, other)
            builder.subrole(other, one)
        for pair in self._role_pairs(OWL + "propertyDisjointWith"):
            builder.disjoint_roles(pair)
        for members in self._groups("AllDisjointProperties"):
            builder.disjoint_roles(self._roles(members))
        for role, domain in self._role_statements(RDFS + "domain"):
            builder.subclass(Restriction("some", role, TOP), read(domain))
        for role, range_ in self._role_statements(RDFS + "range"):
            builder.subclass(TOP, Restriction("only", role, read(range_)))
        for role, head in self._role_statements(OWL + "propertyChainAxiom"):
            chain = self._roles(triples.members(head))
            links = " o ".join(show_role(link, builder.name) for link in chain)
            text = f"{links} SubPropertyOf {show_role(role, builder.name)}"
            builder.chain(chain, role, "property chain", text)

    def read_characteristics(self) -> None:
        builder = self.builder
        for role in self._roles_typed("SymmetricProperty"):
            builder.subrole(role, role.inverted)
        for role in self._roles_typed("AsymmetricProperty"):
            builder.disjoint_roles([role, role.inverted])
        builder.reflexive.update(role.iri for role in self._roles_typed("ReflexiveProperty"))
        builder.irreflexive.update(role.iri for role in self._roles_typed("IrreflexiveProperty"))
        for characteristic, words in _CHARACTERISTICS_LEFT_OUT.items():
            for role in self._roles_typed(characteristic):
                text = f"{show_role(role, builder.name)} is {words}"
                if words == "transitive":
                    builder.chain([role, role], role, f"{words} role", text)
                else:
                    builder.leave_out(f"{words} role", text, [role.iri], needing(role.iri))

    def read_swrl_rules(self) -> None:
        for rule in self._subjects_by_type[_SWRL + "Imp"]:
            body, head = (self._rule_predicates(rule, side) for side in ("body", "head"))
            text = " -> ".join(", ".join(map(self.builder.name, side)) for side in (body, head))
            needed = [iri for iri in body if iri != THING]
            self.builder.leave_out("SWRL rule", text, [*body, *head], needing(*needed))

    def read_built_in_roles(self) -> None:
        for iri in _EMPTY_ROLES & self.builder.roles:
            self.builder.subclass(Restriction("some", Role(iri), TOP), BOTTOM)
        for iri in _UNIVERSAL_ROLES & self.builder.roles:
            text = f"{local_name(iri)} links everything to everything"
            self.builder.leave_out("universal role", text, [iri], ALWAYS_TRIGGERED)

    def read_assertions(self) -> None:
        """Facts about individuals give an instance no term by themselves, so they are in no module.
        They count for the terms `R value x`."""
        builder = self.builder
        for kind, subjects in self._subjects_by_type.items():
            is_named = kind in builder.classes and not str(kind).startswith((OWL, RDFS))
            is_expression = isinstance(kind, str) and not is_iri(kind)
            for subject in subjects if is_named or is_expression else ():
                self._describe(subject, self._expressions.expression(kind))
                if is_named:
                    text = f"{show_node(subject)} Type {builder.name(str(kind))}"
                    builder.leave_out("assertion", text, [], NEVER_TRIGGERED)
        # A triple whose subject is a class or a role is an annotation, not a fact.
        names = builder.classes | builder.roles
        for role in builder.roles:
            for subject, value in self._triples.pairs(role):
                if subject not in names:
                    self._describe_link(subject, Role(role), value)
                    text = f"{show_node(subject)} {builder.name(role)} {show_node(value)}"
                    builder.leave_out("assertion", text, [], NEVER_TRIGGERED)

    def _describe_link(self, subject: str, role: Role, value: Node) -> None:
        ends = [(subject, role, value)]
        if isinstance(value, str):
            ends.append((value, role.inverted, subject))
        for individual, own_role, other in ends:
            if isinstance(other, str) and not is_iri(other):
                self._describe(individual, Restriction("some", own_role, TOP))
            elif is_iri(individual):
                self._individuals.add(individual)
                self.builder.links[individual].append((own_role, other))

    def _describe(self, individual: str, expression: Expression) -> None:
        if is_iri(individual):
            self._individuals.add(individual)
            self.builder.of_individuals.subclass(nominal(individual), expression)

    def read_lookalikes(self) -> None:
        """Record the statements that read like axioms, but entail nothing of instances in OWL."""
        names = self.builder.classes | self.builder.roles
        for predicate in self._triples.predicates:
            if predicate.startswith(_R2RML):
                text = "R2RML mappings are not read; write them as lines of the specification"
                self.builder.leave_out(NO_AXIOM, text, [], ALWAYS_TRIGGERED)
            elif self._is_lookalike(predicate):
                for subject, value in self._triples.pairs(predicate):
                    if not (is_iri(subject) and isinstance(value, str) and is_iri(value)):
                        continue
                    # Between individuals, owl:sameAs is used as it is meant.
                    if predicate != OWL + "sameAs" or subject in names or value in names:
                        self._leave_out_lookalike(subject, predicate, value)

    def _is_lookalike(self, predicate: str) -> bool:
        if predicate in _LOOKALIKES:
            return predicate not in self._read_as_subclass
        # A predicate in a standard namespace that the standard lacks is a misspelt axiom.
        return predicate.startswith((OWL, RDFS)) and predicate not in _STANDARD_PREDICATES

    def _leave_out_lookalike(self, subject: str, predicate: str, value: str) -> None:
        namespace = predicate.rpartition("#")[0] + "#"
        verb = f"{_PREFIXES[namespace]}:{local_name(predicate)}"
        text = f"{self.builder.name(subject)} {verb} {self.builder.name(value)}"
        ends = [subject, value]
        premises = ends[_LOOKALIKES.get(predicate, _BOTH)]
        self.builder.leave_out(NO_AXIOM, text, ends, any_trigger(map(needing, premises)))

    def _equate(self, one: Expression, other: Expression) -> None:
        self.builder.subclass(one, other)
        self.builder.subclass(other, one)

    def _groups(self, kind: str) -> Iterator[list[Node]]:
        for group in self._subjects_by_type[OWL + kind]:
            for head in self._triples.values(group, OWL + "members"):
                yield self._triples.members(head)

    def _roles(self, nodes: Iterable[Node]) -> list[Role]:
        roles = map(self._expressions.role, nodes)
        return [role for role in roles if role and role.iri not in self._annotation_properties]

    def _roles_typed(self, characteristic: str) -> list[Role]:
        roles = self._roles(self._subjects_by_type[OWL + characteristic])
        self.builder.roles.update(role.iri for role in roles)
        return roles

    def _role_statements(self, predicate: str) -> Iterator[tuple[Role, Node]]:
        for subject, value in self._triples.pairs(predicate):
            yield from ((role, value) for role in self._roles([subject]))

    def _role_pairs(self, predicate: str) -> Iterator[tuple[Role, Role]]:
        for role, value in self._role_statements(predicate):
            yield from ((role, other) for other in self._roles([value]))

    def _rule_predicates(self, rule: str, side: str) -> list[str]:
        """The classes and roles in the body or the head of a SWRL rule."""
        triples = self._triples
        predicates = []
        for atoms in triples.values(rule, _SWRL + side):
            for atom in triples.members(atoms):
                predicates += triples.values(atom, _SWRL + "classPredicate")
                predicates += triples.values(atom, _SWRL + "propertyPredicate")
        return [iri for iri in predicates if isinstance(iri, str) and is_iri(iri)]
