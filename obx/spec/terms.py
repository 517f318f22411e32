"""From terms as they are written to the ontology's own."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from lark import Token, Tree

from obx.base.errors import OntologyError, Place, Problem
from obx.base.parsing import place_of, rule_of
from obx.ontology.code_names import id_of
from obx.ontology.lexicon import Kind
from obx.ontology.literals import Text
from obx.ontology.ontology import Ontology
from obx.ontology.read.expressions import Boolean, Expression, Restriction
from obx.ontology.terms import TOP, XSD, Exists, Named, Role, Term, absence_of
from obx.ontology.values import literal_of, value_term
from obx.space.codes import Codes
from obx.space.conditions import category_of, count_of
from obx.space.spelling import BOOLEANS, unquote
from obx.spec.named_terms import NamedTerm

# The rules of a query that rest on what is not recorded, or that offer a choice.
BEYOND_CONJUNCTIONS = ("absent", "under", "opposed", "either")
SINGLE_TERMS = ("named", "exists", "valued")
# `R value x`, in a head or a query and in a condition.
VALUE_TERMS = ("valued", "has_value", "inverse_value")


def is_literal(node: Any) -> bool:
    """Whether the x of `R value x` is one."""
    is_name = rule_of(node) in ("TERM", "TERM_NAME", "NAME")
    return not is_name or node.lower() in BOOLEANS


def names_in(term: Tree[Token]) -> Iterator[tuple[Token, Kind]]:
    if rule_of(term) == "valued":
        role: Any
        role, value = term.children
        yield role.children[0], "role"
        if isinstance(value, Token) and not is_literal(value):
            yield value, "individual"
        return
    for child in term.children:
        if isinstance(child, Tree):
            yield from ((name, "role") for name in child.children if isinstance(name, Token))
        else:
            yield child, "class"


@dataclass
class TermReader:
    """Resolves names, and gathers every problem instead of stopping. `no X` is a term if X is among
    those that `may_be_absent`; with None there, it is taken to be.

    An obsolete class is read as the one of the `codes` that has replaced it.
    """

    ontology: Ontology
    prefixes: Mapping[str, str]
    source: str
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    may_be_absent: Collection[str] | None = None
    codes: Collection[Codes] = ()

    def term(self, tree: Tree[Token], first_line: int = 1) -> Term:
        if rule_of(tree) == "absent":
            return self._absence(tree.children[0], first_line)
        if rule_of(tree) in VALUE_TERMS:
            return self._value(tree, first_line)
        iris = [self.iri(name, kind, first_line) for name, kind in names_in(tree)]
        role = tree.children[0]
        if isinstance(role, Tree):
            return Exists(Role(iris[0], inverse=role.data == "inverse"), iris[1])
        return Named(iris[0])

    def in_condition(self, node: Any, first_line: int) -> NamedTerm:
        """What a mapping's condition names. The grammar of conditions has its own rules for it."""
        if isinstance(node, Token):
            return NamedTerm(Named(self.iri(node, "class", first_line)))
        if rule_of(node) == "absent":
            return NamedTerm(self._absence(node.children[0], first_line))
        if rule_of(node) == "under":
            return self.count(node, first_line)
        if rule_of(node) in VALUE_TERMS:
            return NamedTerm(self._value(node, first_line))
        name, filler = node.children
        role = Role(self.iri(name, "role", first_line), inverse=rule_of(node) == "inverse_some")
        return NamedTerm(Exists(role, self.iri(filler, "class", first_line)))

    def count(self, tree: Any, first_line: int = 1) -> NamedTerm:
        """`at least k under X`."""
        _, number, name = tree.children
        count = count_of(number)
        if count is None:
            message = "“at least” takes a whole number from 1"
            self.problems.append(Problem(message, place_of(number, self.source, first_line)))
        return NamedTerm(Named(self.iri(name, "class", first_line)), count or 1)

    def _value(self, tree: Any, first_line: int) -> Named:
        name, written = tree.children
        is_inverse = "inverse" in rule_of(tree) + rule_of(name)
        name = name if isinstance(name, Token) else name.children[0]
        role = Role(self.iri(name, "role", first_line), is_inverse)
        place = place_of(written, self.source, first_line)
        is_data_role = role.iri in self.ontology.tbox.data_roles
        if role.iri in self.ontology.lexicon.roles and is_data_role != is_literal(written):
            wanted = 'a number, true, false or "text"' if is_data_role else "an individual"
            self.problems.append(Problem(f"a value of {name} is {wanted}", place))
        elif is_inverse and is_data_role:
            self.problems.append(Problem("a data property has no inverse", place))
        elif is_data_role:
            return value_term(role, self._literal(written, place))
        elif not is_literal(written):
            return value_term(role, self.iri(written, "individual", first_line))
        return value_term(role, "")

    def _literal(self, node: Any, place: Place) -> Text:
        if rule_of(node) != "TAGGED_TEXT":
            if isinstance(node, Token) and node.lower() in BOOLEANS:
                return literal_of(BOOLEANS[node.lower()])
            return literal_of(category_of(node, place))
        quoted, mark, tag = node.rpartition('"')
        text = unquote(quoted + mark)
        if tag.startswith("@"):
            return Text(text, language=tag[1:])
        if tag.startswith("^^<"):
            return Text(text, datatype=tag[3:-1])
        prefix, _, name = tag.removeprefix("^^").partition(":")
        namespaces = {"xsd": XSD, **self.prefixes}
        if prefix not in namespaces:
            self.problems.append(Problem(f"the prefix {prefix}: is not declared", place))
        return Text(text, datatype=namespaces.get(prefix, "") + name)

    def _absence(self, name: Any, first_line: int) -> Term:
        iri = self.iri(name, "class", first_line)
        is_allowed = self.may_be_absent is None or iri in self.may_be_absent
        if not is_allowed and iri in self.ontology.classes:
            message = f"“no {name}” needs a line “absent below”, with that class or one above it"
            self.problems.append(Problem(message, place_of(name, self.source, first_line)))
        return absence_of(iri)

    def expression(self, tree: Any, first_line: int) -> Expression:
        """The class expression that follows `equivalent to`."""
        if tree.data == "raw":
            message = "a definition is made of terms; give the condition a term by a mapping"
            self.problems.append(Problem(message, place_of(tree, self.source, first_line)))
            return TOP
        if rule_of(tree) in BEYOND_CONJUNCTIONS:
            message = "a definition has only “and” and “some”; write this as a mapping's condition"
            self.problems.append(Problem(message, place_of(tree, self.source, first_line)))
            return TOP
        if tree.data == "valued":
            return self._value(tree, first_line)
        if tree.data in ("definition", "query"):
            parts = tuple(self.expression(part, first_line) for part in tree.children)
            return parts[0] if len(parts) == 1 else Boolean("and", parts)
        first, last = tree.children[0], tree.children[-1]
        filler: Expression
        if isinstance(last, Token):
            filler = Named(self.iri(last, "class", first_line))
        else:
            filler = self.expression(last, first_line)
        if tree.data == "named":
            return filler
        role = Role(self.iri(first.children[0], "role", first_line), first.data == "inverse")
        return Restriction("some", role, filler)

    def iri(self, name: Token, kind: Kind, first_line: int = 1) -> str:
        """The IRI of a name. For an unknown one, a problem is recorded and the name is returned."""
        place = place_of(name, self.source, first_line)
        try:
            iri = self.ontology.resolve(str(name), kind, self.prefixes)
        except OntologyError as error:
            message = str(error)
            if self.ontology.lexicon.has_unread_concepts:
                message += "; to read SKOS concepts as classes, pass --skos (skos=True)"
            if kind == "individual" and message.endswith(name):
                message += "; write its <IRI>, or name the --database that has its label"
            self.problems.append(Problem(message, place))
            return str(name)
        if self.ontology.is_obsolete(iri):
            for codes in self.codes:
                if codes.meanings(id_of(iri)):
                    return codes.all[codes.number(id_of(iri))].iri
            self.warnings.append(Problem(f"{name} is obsolete in the ontology", place))
        return iri
