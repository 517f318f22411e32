"""Conjunctive queries in rule syntax.

>>> ontology = Ontology().declaring({"urn:Cat": "house cat"}, ["urn:owns"], [])
>>> parse_rule("Q(?x) <- owns(?x, tom), 'house cat'(tom)", ontology).spell(ontology.lexicon)
'Q(?x) <- owns(?x,tom), Cat(tom)'
"""

import re
from collections.abc import Mapping
from types import MappingProxyType

from lark import Token, Tree

from obx.base.errors import OntologyError, Problem, QueryError
from obx.base.parsing import grammar, parse, place_of
from obx.ontology.ontology import Ontology
from obx.ontology.query.queries import (
    Argument,
    ConjunctiveQuery,
    Constant,
    QueryAtom,
    QueryVariable,
)
from obx.ontology.terms import LOCAL

_OPENING = re.compile(r"\s*[\w-]+\s*\([^()]*\)\s*(<-|:-|←)")


def is_rule(text: str) -> bool:
    return bool(_OPENING.match(text))


def parse_rule(
    text: str, ontology: Ontology, prefixes: Mapping[str, str] = MappingProxyType({})
) -> ConjunctiveQuery:
    tree = _parse(text)
    head = _tokens(tree.children[1])
    problems = []
    atoms = []
    used = set()
    for atom in tree.children[2:]:
        name, *arguments = _tokens(atom)
        used.update(arguments)
        place = place_of(name, "query")
        if len(arguments) > 2:
            problems.append(Problem("a class takes one argument, and a role two", place))
            continue
        try:
            iri = ontology.resolve(name, "class" if len(arguments) == 1 else "role", prefixes)
            atoms.append(QueryAtom(iri, tuple(map(_argument, arguments))))
        except OntologyError as error:
            # The advice to write `some Thing` suits a term, but not an atom.
            problems.append(Problem(str(error).removesuffix(f"; write {name} some Thing"), place))
    problems += (
        Problem(f"the answer variable {token} is in no atom", place_of(token, "query"))
        for token in head
        if token.type == "VARIABLE" and token not in used
    )
    if problems:
        raise QueryError(*problems)
    return ConjunctiveQuery(tuple(map(_argument, head)), tuple(atoms))


def admitting_unknown_names(text: str, ontology: Ontology) -> tuple[Ontology, list[Problem]]:
    """The ontology with the rule's unknown local names declared, and a warning for each.

    Data may use a class or a role that no axiom mentions; it rewrites to itself.
    """
    classes: dict[str, str | None] = {}
    roles, warnings = [], []
    for atom in _parse(text).children[2:]:
        name, *arguments = _tokens(atom)
        if name.type == "WORD" and ":" not in name and not ontology.defines(name):
            try:
                ontology.resolve(name, "class" if len(arguments) == 1 else "role")
            except OntologyError as error:
                warnings.append(Problem(str(error), place_of(name, "query")))
            if len(arguments) == 1:
                classes[LOCAL + name] = None
            else:
                roles.append(LOCAL + name)
    return ontology.declaring(classes, roles, []), warnings


def _parse(text: str) -> Tree[Token]:
    return parse(grammar("ontology/query/rules.lark", "rule"), "rule", text, "query", QueryError)


def _tokens(node: Token | Tree[Token] | None) -> list[Token]:
    return list(node.scan_values(bool)) if isinstance(node, Tree) else []


def _argument(token: Token) -> Argument:
    return QueryVariable(token[1:]) if token.type == "VARIABLE" else Constant(str(token))
