"""The lines that make a specification's ontology: `ontology`, `prefix`, `class` and `label`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from lark import Token

from obx.base.errors import Problem
from obx.ontology.ontology import Ontology
from obx.ontology.terms import LOCAL, Named, local_name
from obx.space.spelling import unquote
from obx.spec.classes import with_class_axioms, with_labels
from obx.spec.lines import Lines, ParsedLine
from obx.spec.spec import Classes, ClassLine
from obx.spec.terms import SINGLE_TERMS, TermReader, is_literal, names_in

_LOCAL_NAME = re.compile(r"[^\W\d][\w.-]*")


def read_classes(
    lines: Lines, loaded: Ontology, declares_by_use: bool, known: dict[str, str] | None = None
) -> Classes:
    """With no ontology to look names up in, each one `declares_by_use`. The `known` prefixes need
    no line."""
    ontology = _with_declared_names(loaded, lines, declares_by_use)
    prefixes = (known or {}) | _prefixes(lines)
    terms = TermReader(ontology, prefixes, lines.source, lines.problems, lines.warnings)
    terms = _with_labels(terms, lines)
    class_lines = tuple(_class_lines(terms, lines))
    return Classes(with_class_axioms(terms.ontology, class_lines), prefixes, class_lines)


def path_in(line: ParsedLine) -> str:
    """The file that a line names. Backslashes become slashes, so Windows paths work anywhere."""
    return re.sub(r"\\+", "/", line.parts[0][1:-1].replace('\\"', '"'))


def _prefixes(lines: Lines) -> dict[str, str]:
    prefixes: dict[str, str] = {}
    for line in lines["prefix"]:
        name = line.parts[0].removesuffix(":")
        iri = line.parts[1][1:-1]
        if prefixes.setdefault(name, iri) != iri:
            lines.problems.append(Problem(f"{name}: is declared twice", line.place()))
    return prefixes


def _with_declared_names(ontology: Ontology, lines: Lines, declares_by_use: bool) -> Ontology:
    classes = _declared_classes(ontology, lines)
    if not declares_by_use:
        return ontology.declaring(classes, (), ()) if classes else ontology
    used: dict[str, dict[str, None]] = {"class": {}, "role": {}, "individual": {}}
    known_individuals = set(map(local_name, ontology.lexicon.individuals))
    for name, kind in _used_names(lines):
        is_known = name in known_individuals if kind == "individual" else ontology.defines(name)
        if _LOCAL_NAME.fullmatch(name) and not is_known:
            used[kind][LOCAL + name] = None
    with_literals = {
        LOCAL + next(names_in(own))[0]
        for own, _ in lines.nodes("valued")
        if is_literal(own.children[1])
    }
    ontology = ontology.declaring(used["class"] | classes, used["role"], ())
    return ontology.with_names(used["individual"], with_literals.intersection(used["role"]))


def _with_labels(terms: TermReader, lines: Lines) -> TermReader:
    labels = [
        (terms.term(line.parts[0], line.number), unquote(line.parts[1]), line.place())
        for line in lines["label"]
    ]
    with lines.gathering_problems(None):
        return replace(terms, ontology=with_labels(terms.ontology, labels))
    return terms


def _class_lines(terms: TermReader, lines: Lines) -> Iterator[ClassLine]:
    for line in lines["class"]:
        name, _, definition, parents = line.parts
        written_parents = parents.children if parents else ()
        yield ClassLine(
            Named(LOCAL + name),
            parents=tuple(terms.term(parent, line.number) for parent in written_parents),
            definition=terms.expression(definition, line.number) if definition else None,
            place=line.place(),
        )


def _declared_classes(ontology: Ontology, lines: Lines) -> dict[str, str | None]:
    """The IRI of each `class` line, with its label or None."""
    classes: dict[str, str | None] = {}
    for line in lines["class"]:
        name, label, _, _ = line.parts
        if LOCAL + name in classes or name in ("Thing", "Nothing") or ontology.defines(name):
            lines.problems.append(Problem(f"{name} is already declared", line.place()))
        else:
            classes[LOCAL + name] = unquote(label) if label else None
    return classes


def _used_names(lines: Lines) -> Iterator[tuple[Token, str]]:
    """The classes and roles in the heads of mappings, and in what `class` lines say."""
    for line in (*lines["mapping"], *lines["class"]):
        heads_or_parents = line.parts[-1]
        if heads_or_parents:
            for term in heads_or_parents.children:
                yield from names_in(term)
    for line in lines["class"]:
        _, _, definition, _ = line.parts
        if not definition:
            continue
        for part in definition.iter_subtrees():
            if part.data in SINGLE_TERMS:
                yield from names_in(part)
            elif part.data == "nested":
                # Only its role; the filler is a subtree of its own.
                yield from islice(names_in(part), 1)
