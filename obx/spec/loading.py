"""Reading a specification: statements, then attributes, then the ontology, then mappings.

>>> parse_spec('''
... attribute age: integer 0..120
... age >= 65 -> Senior
... ''')
<Spec specification: 1 attributes, 1 mappings, 1 classes>

A condition that names a term is read twice. The first reading only lists its terms, since their
formulas depend on the ontology and on the other mappings.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

from lark import Token

from obx.base.errors import LimitError, ObxError, Place, Problem, SpecError
from obx.base.files import StrPath, fingerprint, read_text
from obx.base.parsing import place_of, rule_of
from obx.ontology.ontology import Ontology
from obx.ontology.read.loading import load_ontology
from obx.ontology.terms import LOCAL, Named, Role, Term
from obx.space.attributes import Attribute
from obx.space.conditions import AlreadyReportedError, ConditionReader, Node, TermFormula, name_of
from obx.space.formulas import NEVER, Formula
from obx.space.space import Condition, Space
from obx.space.spelling import unquote
from obx.spec.attributes import declared_attribute
from obx.spec.classes import with_class_axioms, with_labels
from obx.spec.data_properties import DataPropertyTie
from obx.spec.range_caveats import caveats_of_cases
from obx.spec.reason_lines import ReasonLine, read_reason_line
from obx.spec.spec import ClassLine, Mapping, Spec
from obx.spec.statements import Statement, statements
from obx.spec.strata import TermUse, stratified
from obx.spec.terms import TermReader, names_in

MAX_SPEC_BYTES = 5_000_000
MAX_PROBLEMS = 50

# Takes the arguments of `load_ontology`.
OntologyLoader = Callable[..., Ontology]

_OTHER_FILES = {
    "a model, which goes after --model": "skops json ubj pkl pickle joblib rule cbm",
    "a table, from which “obx init --data” drafts one": "csv tsv xlsx xlsm parquet pq",
    "an ontology, which a specification names in an “ontology” line": "ttl owl rdf ofn omn obo",
}
_LOCAL_NAME = re.compile(r"[^\W\d][\w.-]*")


def load_spec(
    path: StrPath,
    *,
    ontologies: Sequence[Any] = (),
    language: str = "en",
    ignore_missing_imports: bool = False,
    logic: str = "horn",
    skos: bool = False,
) -> Spec:
    """Read a `.obx` file and the ontologies that it names.

    `ontologies` adds more: paths, Owlready2 ontologies or rdflib graphs. Labels are taken in
    `language`. The `logic` horn keeps defined classes, and dl-lite is the paper's. `skos` reads a
    thesaurus's concepts as classes. Whether the specification is consistent is checked by
    `Explainer` and `check`.
    """
    reader = _SpecReader(str(path), Path(path).parent)
    options = _options(language, ignore_missing_imports, logic, skos)
    try:
        spec = reader.read(read_text(path, MAX_SPEC_BYTES), ontologies, options)
        # With ontologies from the caller, files alone cannot make the specification again.
        files = {} if ontologies else _fingerprints(fingerprint(path), spec.ontology)
        return replace(spec, files=files, options=options)
    except ObxError as error:
        kind = _other_kind_of_file(Path(path))
        if kind is None or reader.lines["attribute"]:
            raise
        message = f"{path} is not a specification, which is a .obx file; it seems to be {kind}"
        raise type(error)(message) from None


def parse_spec(
    text: str,
    *,
    ontologies: Sequence[Any] = (),
    language: str = "en",
    ignore_missing_imports: bool = False,
    logic: str = "horn",
    skos: bool = False,
) -> Spec:
    """Like `load_spec`, from text; `ontology` lines are relative to the working folder."""
    if len(text) > MAX_SPEC_BYTES:
        raise LimitError(f"the specification is longer than {MAX_SPEC_BYTES:,} characters")
    options = _options(language, ignore_missing_imports, logic, skos)
    spec = _SpecReader("specification", Path()).read(text, ontologies, options)
    return replace(spec, options=options)


def spec_as_if_saved(text: str, path: Path, options: dict[str, Any], load: OntologyLoader) -> Spec:
    """What `load_spec` would give if the file had this text. Its ontologies come from `load`."""
    content = text.encode(errors="replace")
    if len(content) > MAX_SPEC_BYTES:
        raise LimitError(f"{path} would be larger than the limit of {MAX_SPEC_BYTES:,} bytes")
    spec = _SpecReader(path.name, path.parent, load).read(text.removeprefix("\ufeff"), (), options)
    own = str(path.resolve()), sha256(content).hexdigest()
    return replace(spec, files=_fingerprints(own, spec.ontology), options=options)


def _options(language: str, ignore_missing_imports: bool, logic: str, skos: bool) -> dict[str, Any]:
    return {
        "language": language,
        "ignore_missing_imports": ignore_missing_imports,
        "logic": logic,
        "skos": skos,
    }


def _fingerprints(own: tuple[str, str], ontology: Ontology) -> dict[str, tuple[str, str]]:
    files = {"specification": own}
    for number, file in enumerate(ontology.files, 1):
        files[f"ontology {number}"] = fingerprint(file)
    return files


def _other_kind_of_file(path: Path) -> str | None:
    """What the file seems to be by its suffix, if that is a model, a table or an ontology."""
    suffix = path.suffix.lower().removeprefix(".")
    for kind, suffixes in _OTHER_FILES.items():
        if suffix in suffixes.split() and path.is_file():
            return kind
    return None


@dataclass(frozen=True)
class _ParsedLine:
    """A parsed statement. Its `parts` are as in `spec.lark`, with None for an absent option."""

    statement: Statement
    parts: list[Any]

    @property
    def number(self) -> int:
        return self.statement.line


@dataclass
class _SpecReader:
    """Reads one specification, and gathers every problem instead of stopping at the first."""

    source: str
    folder: Path
    load_ontology: OntologyLoader = load_ontology
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    # By the kind of statement, such as "attribute" or "mapping".
    lines: dict[str, list[_ParsedLine]] = field(default_factory=lambda: defaultdict(list))
    # A use of one of these is not reported, since its declaration was.
    misdeclared_names: set[str] = field(default_factory=set)
    # By the index of a mapping: each term in its condition, and whether it is under a “not”.
    term_nodes: dict[int, list[tuple[Node, bool]]] = field(default_factory=dict)

    def read(self, text: str, extra_ontologies: Sequence[Any], options: dict[str, Any]) -> Spec:
        for statement in statements(text):
            self._parse(statement)
        space = self._with_definitions(Space(self._attributes()))
        assumptions = [self._condition(line, space) for line in self.lines["assume"]]
        conditions = [
            self._condition(line, space, partial(self._note_term, index))
            for index, line in enumerate(self.lines["mapping"])
        ]

        prefixes = self._prefixes()
        ontology = self._ontology(extra_ontologies, options)
        if ontology is None:
            raise self._error()
        terms = TermReader(ontology, prefixes, self.source, self.problems, self.warnings)
        terms = replace(terms, ontology=self._with_labels(ontology, terms))
        class_lines = tuple(self._class_lines(terms))
        ontology = with_class_axioms(terms.ontology, class_lines)

        written_mappings = self._mappings(conditions, terms)
        ties = []
        tied_mappings: list[Mapping] = []
        for line, tie in self._ties(space, terms):
            ties.append(tie)
            tied_mappings += tie.mappings(ontology, self._place(line), line.statement.written)
            if tie.has_fractions:
                ontology = ontology.with_fractions_in(tie.role)
        term_by_node = self._terms_in_conditions(terms)
        reason_lines = self._reason_lines(terms)
        if not space.attributes and not self.problems:
            self.problems.append(Problem(f"{self.source} declares no attribute"))
        if self.problems:
            raise self._error()

        tied_roles = tuple(
            (above.iri, tie.position)
            for tie in ties
            for above in ontology.reasoner.roles_above(Role(tie.role))
        )
        range_caveats = [caveat for tie in ties for caveat in tie.caveats(ontology)]
        tied_iris = {iri for iri, _ in tied_roles}
        range_caveats += caveats_of_cases(ontology, written_mappings, tied_mappings, tied_iris)
        mappings = written_mappings + tied_mappings
        if self.term_nodes:
            mappings = self._with_terms_resolved(mappings, term_by_node, space, ontology)
        return Spec(
            source=self.source,
            space=replace(space, assumptions=tuple(assumptions)),
            mappings=tuple(mappings),
            ontology=ontology,
            prefixes=prefixes,
            warnings=tuple(sorted(dict.fromkeys(self.warnings), key=_by_place)),
            ties=tied_roles,
            range_caveats=tuple(dict.fromkeys(range_caveats)),
            reason_lines=tuple(reason_lines),
            class_lines=class_lines,
        )

    def _parse(self, statement: Statement) -> None:
        try:
            tree = statement.parsed(self.source)
            self.lines[rule_of(tree)].append(_ParsedLine(statement, tree.children))
        except SpecError as error:
            self.problems += error.problems
            self.misdeclared_names.add(statement.declared_name or "")
            self._stop_if_too_many_problems()

    def _attributes(self) -> tuple[Attribute, ...]:
        attributes: dict[str, Attribute] = {}
        for line in self.lines["attribute"]:
            written, domain, missing, _ = line.parts
            name = name_of(written)
            with self._gathering_problems(self._place(line)):
                if name in attributes:
                    raise SpecError(f"the attribute {written} is declared twice")
                # The name stays listed if its declaration raises.
                self.misdeclared_names.add(name)
                place = self._place(line, part=1)
                attributes[name] = declared_attribute(name, domain, missing is not None, place)
                self.misdeclared_names.remove(name)
        return tuple(attributes.values())

    def _with_definitions(self, space: Space) -> Space:
        for line in self.lines["define"]:
            written, body = line.parts
            name = name_of(written)
            with self._gathering_problems(self._place(line)), suppress(AlreadyReportedError):
                if name in space.positions or name in space.defined:
                    raise SpecError(f"{written} is already declared")
                self.misdeclared_names.add(name)
                meaning = self._condition_reader(line, space).definition(body)
                space = replace(space, defined={**space.defined, name: meaning})
                self.misdeclared_names.remove(name)
        return space

    def _condition(
        self, line: _ParsedLine, space: Space, term_formula: TermFormula | None = None
    ) -> Condition:
        reader = self._condition_reader(line, space, term_formula)
        return reader.condition(line.parts[0], line.statement.text)

    def _condition_reader(
        self, line: _ParsedLine, space: Space, term_formula: TermFormula | None = None
    ) -> ConditionReader:
        self._stop_if_too_many_problems()
        return ConditionReader(
            space,
            self.source,
            first_line=line.number,
            misdeclared_names=self.misdeclared_names,
            problems=self.problems,
            warnings=self.warnings,
            term_formula=term_formula,
        )

    def _note_term(self, index: int, node: Node, is_negated: bool) -> Formula:
        """List a term on a condition's first reading, and return a stand-in for its formula."""
        self.term_nodes.setdefault(index, []).append((node, is_negated))
        return NEVER

    def _prefixes(self) -> dict[str, str]:
        prefixes: dict[str, str] = {}
        for line in self.lines["prefix"]:
            name = line.parts[0].removesuffix(":")
            iri = line.parts[1][1:-1]
            if prefixes.setdefault(name, iri) != iri:
                self.problems.append(Problem(f"{name}: is declared twice", self._place(line)))
        return prefixes

    def _ontology(self, extra: Sequence[Any], options: dict[str, Any]) -> Ontology | None:
        """The ontologies, with the names that the specification declares; None after a problem."""
        lines = self.lines["ontology"]
        sources = [*(self.folder / _path(line.parts[0]) for line in lines), *extra]
        with self._gathering_problems(self._place(lines[0]) if len(lines) == 1 else None):
            ontology = self.load_ontology(sources, **options)
            classes = self._declared_classes(ontology)
            roles = []
            # With no ontology to look names up in, each one that is used declares itself.
            implied = self._used_names() if not sources else ()
            for name, kind in implied:
                if not _LOCAL_NAME.fullmatch(name) or name in ("Thing", "Nothing"):
                    continue
                if kind == "role":
                    roles.append(LOCAL + name)
                else:
                    classes.setdefault(LOCAL + name, None)
            return ontology.declaring(classes, roles, ()) if classes or roles else ontology
        return None

    def _declared_classes(self, ontology: Ontology) -> dict[str, str | None]:
        """The IRI of each `class` line, with its label or None."""
        classes: dict[str, str | None] = {}
        for line in self.lines["class"]:
            name, label, _, _ = line.parts
            if LOCAL + name in classes or name in ("Thing", "Nothing") or ontology.defines(name):
                self.problems.append(Problem(f"{name} is already declared", self._place(line)))
            else:
                classes[LOCAL + name] = unquote(label) if label else None
        return classes

    def _used_names(self) -> Iterator[tuple[Token, str]]:
        """The classes and roles in the heads of mappings, and in what `class` lines say."""
        for line in (*self.lines["mapping"], *self.lines["class"]):
            heads_or_parents = line.parts[-1]
            if heads_or_parents:
                for term in heads_or_parents.children:
                    yield from names_in(term)
        for line in self.lines["class"]:
            _, _, definition, _ = line.parts
            if not definition:
                continue
            for part in definition.iter_subtrees():
                if part.data in ("named", "exists"):
                    yield from names_in(part)
                elif part.data == "nested":
                    # Only its role; the filler is a subtree of its own.
                    yield from islice(names_in(part), 1)

    def _class_lines(self, terms: TermReader) -> Iterator[ClassLine]:
        for line in self.lines["class"]:
            name, _, definition, parents = line.parts
            written_parents = parents.children if parents else ()
            yield ClassLine(
                Named(LOCAL + name),
                parents=tuple(terms.term(parent, line.number) for parent in written_parents),
                definition=terms.expression(definition, line.number) if definition else None,
                place=self._place(line),
            )

    def _with_labels(self, ontology: Ontology, terms: TermReader) -> Ontology:
        lines = [
            (terms.term(line.parts[0], line.number), unquote(line.parts[1]), self._place(line))
            for line in self.lines["label"]
        ]
        with self._gathering_problems(None):
            return with_labels(ontology, lines)
        return ontology

    def _mappings(self, conditions: list[Condition], terms: TermReader) -> list[Mapping]:
        mappings = []
        for line, condition in zip(self.lines["mapping"], conditions, strict=True):
            heads = (terms.term(head, line.number) for head in line.parts[1].children)
            mappings.append(Mapping(condition, tuple(dict.fromkeys(heads)), line.statement.written))
            self._stop_if_too_many_problems()
        return mappings

    def _reason_lines(self, terms: TermReader) -> list[ReasonLine]:
        reason_lines: list[ReasonLine] = []
        for line in self.lines["reason"]:
            term, *rest = line.parts
            place = self._place(line)
            with self._gathering_problems(place):
                reason_lines += read_reason_line(terms.term(term, line.number), rest, place)
            self._stop_if_too_many_problems()
        return reason_lines

    def _ties(
        self, space: Space, terms: TermReader
    ) -> Iterator[tuple[_ParsedLine, DataPropertyTie]]:
        for line in self.lines["attribute"]:
            name, _, _, written_role = line.parts
            if written_role:
                role = terms.iri(written_role, "role", line.number)
                position = space.positions.get(name_of(name))
                if position is not None:
                    yield line, DataPropertyTie(space, position, role)

    def _terms_in_conditions(self, terms: TermReader) -> dict[Node, Term]:
        term_by_node = {}
        for index, nodes in self.term_nodes.items():
            line = self.lines["mapping"][index]
            for node, _ in nodes:
                term_by_node[node] = terms.in_condition(node, line.number)
        return term_by_node

    def _with_terms_resolved(
        self,
        mappings: list[Mapping],
        term_by_node: dict[Node, Term],
        space: Space,
        ontology: Ontology,
    ) -> list[Mapping]:
        """The mappings after the second reading of each condition that names terms."""

        def reread(index: int, formulas: dict[Term, Formula]) -> Condition:
            line = self.lines["mapping"][index]
            return self._condition(line, space, lambda node, _: formulas[term_by_node[node]])

        uses = {
            index: [TermUse(term_by_node[node], is_negated) for node, is_negated in nodes]
            for index, nodes in self.term_nodes.items()
        }
        return stratified(mappings, uses, ontology, reread)

    def _place(self, line: _ParsedLine, part: int = 0) -> Place:
        return place_of(line.parts[part], self.source, line.number)

    @contextmanager
    def _gathering_problems(self, place: Place | None) -> Iterator[None]:
        """Record an error's problems and go on, unless it is a limit. `place` is the default."""
        try:
            yield
        except LimitError:
            raise
        except ObxError as error:
            for problem in error.problems:
                self.problems.append(Problem(problem.message, problem.place or place))

    def _stop_if_too_many_problems(self) -> None:
        if len(self.problems) > MAX_PROBLEMS:
            raise self._error()

    def _error(self) -> SpecError:
        problems = sorted(self.problems, key=_by_place)
        more = ["and more; these are the first"] if len(problems) > MAX_PROBLEMS else []
        return SpecError(*problems[:MAX_PROBLEMS], *more)


def _path(quoted: str) -> str:
    """An `ontology` line's path. Backslashes become slashes, so Windows paths work anywhere."""
    return re.sub(r"\\+", "/", quoted[1:-1].replace('\\"', '"'))


def _by_place(problem: Problem) -> tuple[bool, Place]:
    return problem.place is None, problem.place or Place("", 0, 0)
