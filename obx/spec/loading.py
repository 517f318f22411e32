"""Reading a specification: statements, then attributes, then the ontology, then mappings.

>>> parse_spec('''
... attribute age: integer 0..120
... age >= 65 -> Senior
... ''')
<Spec specification: 1 attributes, 1 mappings, 1 classes>
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from lark import Token, Tree

from obx.base.errors import LimitError, ObxError, Place, Problem, SpecError
from obx.base.files import StrPath, fingerprint, read_text
from obx.base.parsing import place_of, rule_of
from obx.ontology.ontology import Ontology
from obx.ontology.read.loading import load_ontology
from obx.ontology.read.normalising import TBoxBuilder
from obx.ontology.terms import LOCAL, Named, Role, Term
from obx.space.attributes import Attribute
from obx.space.conditions import AlreadyReportedError, ConditionReader, Node, name_of
from obx.space.formulas import NEVER, Formula
from obx.space.space import Condition, Space
from obx.space.spelling import unquote
from obx.spec.attributes import declared_attribute
from obx.spec.range_cases import caveats_of_cases
from obx.spec.spec import Mapping, Spec
from obx.spec.statements import Statement, statements
from obx.spec.strata import stratified
from obx.spec.terms import TermReader, names_in
from obx.spec.ties import Tie

MAX_SPEC_BYTES = 5_000_000
MAX_PROBLEMS = 50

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
    reader = _Reader(str(path), Path(path).parent)
    options = _options(language, ignore_missing_imports, logic, skos)
    try:
        spec = reader.read(read_text(path, MAX_SPEC_BYTES), ontologies, options)
        files = {
            f"ontology {n}": fingerprint(file) for n, file in enumerate(spec.ontology.files, 1)
        }
        files = {} if ontologies else {"specification": fingerprint(path), **files}
        return replace(spec, files=files, options=options)
    except ObxError as error:
        suffix = Path(path).suffix.lower()[1:]
        for kind, suffixes in _OTHER_FILES.items():
            if (
                suffix in suffixes.split()
                and Path(path).is_file()
                and not reader.parsed["attribute"]
            ):
                message = (
                    f"{path} is not a specification, which is a .obx file; it seems to be {kind}"
                )
                raise type(error)(message) from None
        raise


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
    return _Reader("specification", Path()).read(text, ontologies, options)


def _options(language: str, waive: bool, logic: str, skos: bool) -> dict[str, Any]:
    return {"language": language, "ignore_missing_imports": waive, "logic": logic, "skos": skos}


@dataclass(frozen=True)
class _Parsed:
    statement: Statement
    # Optional parts are None.
    parts: list[Any]


@dataclass
class _Reader:
    source: str
    folder: Path
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    parsed: dict[str, list[_Parsed]] = field(default_factory=lambda: defaultdict(list))
    undeclarable: set[str] = field(default_factory=set)

    def read(self, text: str, extra: Sequence[Any], options: dict[str, Any]) -> Spec:
        for statement in statements(text):
            self._parse(statement)
        attributes = self._attributes()
        bare = self._with_definitions(Space(attributes))
        assumed = [self._condition(line, bare) for line in self.parsed["assume"]]
        lines, named = self.parsed["mapping"], defaultdict[int, list[tuple[Node, bool]]](list)
        conditions = [
            self._condition(line, bare, partial(_noted, named, number))
            for number, line in enumerate(lines)
        ]
        prefixes = self._prefixes()
        ontology = self._ontology(extra, options)
        if ontology is None:
            raise self._error()
        terms = TermReader(ontology, prefixes, self.source, self.problems, self.warnings)
        ontology = self._with_axioms(ontology, terms)
        mappings = []
        for line, condition in zip(lines, conditions, strict=True):
            heads = (terms.term(head, line.statement.line) for head in line.parts[1].children)
            mappings.append(Mapping(condition, tuple(dict.fromkeys(heads)), line.statement.written))
            self._stop_if_swamped()
        ties, written_count = [], len(mappings)
        for line, tie in self._ties(bare, terms):
            ties.append(tie)
            mappings += tie.mappings(ontology, self._place(line), line.statement.written)
            if tie.has_fractions:
                ontology = ontology.with_fractions_in(tie.role)
        meant = {
            node: terms.in_condition(node, lines[number].statement.line)
            for number, own in named.items()
            for node, _ in own
        }
        if not attributes and not self.problems:
            self.problems.append(Problem(f"{self.source} declares no attribute"))
        if self.problems:
            raise self._error()

        def reread(number: int, formulas: dict[Term, Formula]) -> Condition:
            return self._condition(lines[number], bare, lambda node, _: formulas[meant[node]])

        uses = {n: [(meant[node], negated) for node, negated in own] for n, own in named.items()}
        tied_roles = tuple(
            (above.iri, tie.position)
            for tie in ties
            for above in ontology.reasoner.roles_above(Role(tie.role))
        )
        written, tied = mappings[:written_count], mappings[written_count:]
        range_caveats = [
            *(caveat for tie in ties for caveat in tie.caveats(ontology)),
            *caveats_of_cases(ontology, written, tied, dict(tied_roles)),
        ]
        return Spec(
            self.source,
            replace(bare, assumptions=tuple(assumed)),
            tuple(stratified(mappings, uses, ontology, reread) if uses else mappings),
            ontology,
            prefixes,
            tuple(sorted(dict.fromkeys(self.warnings), key=_order)),
            ties=tied_roles,
            range_caveats=tuple(dict.fromkeys(range_caveats)),
        )

    def _parse(self, statement: Statement) -> None:
        try:
            tree = statement.parsed(self.source)
            self.parsed[rule_of(tree)].append(_Parsed(statement, tree.children))
        except SpecError as error:
            self.problems += error.problems
            self.undeclarable.add(statement.declared_name or "")
            self._stop_if_swamped()

    def _attributes(self) -> tuple[Attribute, ...]:
        attributes: dict[str, Attribute] = {}
        for line in self.parsed["attribute"]:
            written, domain, missing, _ = line.parts
            name, place = name_of(written), self._place(line, 1)
            with self._noting(self._place(line)):
                if name in attributes:
                    raise SpecError(f"the attribute {written} is declared twice")
                self.undeclarable.add(name)
                attributes[name] = declared_attribute(name, domain, missing is not None, place)
                self.undeclarable.remove(name)
        return tuple(attributes.values())

    def _with_definitions(self, space: Space) -> Space:
        for line in self.parsed["define"]:
            name = name_of(line.parts[0])
            with self._noting(self._place(line)), suppress(AlreadyReportedError):
                if name in space.positions or name in space.defined:
                    raise SpecError(f"{line.parts[0]} is already declared")
                self.undeclarable.add(name)
                meaning = self._reader(line, space).meaning(line.parts[1])
                space = replace(space, defined={**space.defined, name: meaning})
                self.undeclarable.remove(name)
        return space

    def _with_axioms(self, ontology: Ontology, terms: TermReader) -> Ontology:
        """With what the `class` lines say."""
        lines, names = self.parsed["class"], ontology.lexicon
        parents = [
            (LOCAL + line.parts[0], terms.term(parent, line.statement.line), self._place(line))
            for line in lines
            for parent in (line.parts[3].children if line.parts[3] else ())
        ]
        builder = TBoxBuilder(names.label, ontology.tbox.data_roles)
        for line in (line for line in lines if line.parts[2]):
            own = Named(LOCAL + line.parts[0])
            meaning = terms.expression(line.parts[2], line.statement.line)
            builder.subclass(own, meaning)
            builder.subclass(meaning, own)
        ontology = (
            ontology.merged(builder.build(), builder.auxiliary_labels)
            if builder.classes
            else ontology
        )
        return ontology.declaring({}, (), parents) if parents else ontology

    def _ties(self, space: Space, terms: TermReader) -> Iterator[tuple[_Parsed, Tie]]:
        for line in self.parsed["attribute"]:
            name, _, _, written_role = line.parts
            if written_role:
                role = terms.iri(written_role, "role", line.statement.line)
                if (position := space.positions.get(name_of(name))) is not None:
                    yield line, Tie(space, position, role)

    def _reader(self, line: _Parsed, space: Space, terms: Any = None) -> ConditionReader:
        self._stop_if_swamped()
        notes = self.undeclarable, self.problems, self.warnings
        return ConditionReader(space, self.source, line.statement.line, *notes, terms)

    def _condition(self, line: _Parsed, space: Space, terms: Any = None) -> Condition:
        return self._reader(line, space, terms).condition(line.parts[0], line.statement.text)

    def _prefixes(self) -> dict[str, str]:
        prefixes: dict[str, str] = {}
        for line in self.parsed["prefix"]:
            name, iri = line.parts[0][:-1], line.parts[1][1:-1]
            if prefixes.setdefault(name, iri) != iri:
                self.problems.append(Problem(f"{name}: is declared twice", self._place(line)))
        return prefixes

    def _ontology(self, extra: Sequence[Any], options: dict[str, Any]) -> Ontology | None:
        """The ontologies, with the names that the specification itself declares."""
        lines = self.parsed["ontology"]
        sources = [*(self.folder / _path(line.parts[0]) for line in lines), *extra]
        with self._noting(self._place(lines[0]) if len(lines) == 1 else None):
            ontology = load_ontology(sources, **options)
            classes, roles = self._classes(ontology), []
            for name, kind in () if sources else self._head_names():
                if _LOCAL_NAME.fullmatch(name) and name not in ("Thing", "Nothing"):
                    if kind == "role":
                        roles.append(LOCAL + name)
                    else:
                        classes.setdefault(LOCAL + name, None)
            return ontology.declaring(classes, roles, ()) if classes or roles else ontology
        return None

    def _classes(self, ontology: Ontology) -> dict[str, str | None]:
        classes: dict[str, str | None] = {}
        for line in self.parsed["class"]:
            name, label, _, _ = line.parts
            if LOCAL + name in classes or name in ("Thing", "Nothing") or ontology.defines(name):
                self.problems.append(Problem(f"{name} is already declared", self._place(line)))
            else:
                classes[LOCAL + name] = label and unquote(label)
        return classes

    def _head_names(self) -> Iterator[tuple[Token, str]]:
        for line in (*self.parsed["mapping"], *self.parsed["class"]):
            terms: Tree[Any] | None = line.parts[-1]
            for term in terms.children if terms else ():
                yield from names_in(term)
        for line in (line for line in self.parsed["class"] if line.parts[2]):
            for part in line.parts[2].find_pred(
                lambda tree: tree.data in ("named", "exists", "nested")
            ):
                yield from islice(names_in(part), 1 if part.data == "nested" else 2)

    def _place(self, line: _Parsed, part: int = 0) -> Place:
        return place_of(line.parts[part], self.source, line.statement.line)

    @contextmanager
    def _noting(self, place: Place | None) -> Iterator[None]:
        try:
            yield
        except LimitError:
            raise
        except ObxError as error:
            self.problems += (Problem(p.message, p.place or place) for p in error.problems)

    def _stop_if_swamped(self) -> None:
        if len(self.problems) > MAX_PROBLEMS:
            raise self._error()

    def _error(self) -> SpecError:
        problems = sorted(self.problems, key=_order)
        more = ["and more; these are the first"] if len(problems) > MAX_PROBLEMS else []
        return SpecError(*problems[:MAX_PROBLEMS], *more)


def _noted(
    named: dict[int, list[tuple[Node, bool]]], line: int, node: Node, negated: bool
) -> Formula:
    """On a first reading a condition's terms are only listed; what they mean is known later."""
    named[line].append((node, negated))
    return NEVER


def _path(quoted: str) -> str:
    """A path is taken as typed, but for doubled backslashes, so Windows paths work anywhere."""
    return re.sub(r"\\+", "/", quoted[1:-1].replace('\\"', '"'))


def _order(problem: Problem) -> tuple[bool, Place]:
    return problem.place is None, problem.place or Place("", 0, 0)
