"""Conjunctive queries over an ontology's classes and roles."""

from collections.abc import Iterable
from dataclasses import dataclass

from obx.base.errors import LimitError
from obx.ontology.lexicon import Lexicon
from obx.ontology.terms import THING, Exists, Named, Role, Term

MAX_QUERY_ATOMS = 200


@dataclass(frozen=True)
class Variable:
    name: str

    def __str__(self) -> str:
        return f"?{self.name}"


@dataclass(frozen=True)
class Constant:
    """An individual or a value, as it is written; two are the same only if written alike."""

    text: str

    def __str__(self) -> str:
        return self.text


Argument = Variable | Constant


@dataclass(frozen=True)
class Atom:
    """A class with one argument, or a role with two."""

    predicate: str
    arguments: tuple[Argument, ...]

    @property
    def term(self) -> Term:
        """What the atom says of its first argument."""
        return Named(self.predicate) if len(self.arguments) == 1 else Exists(Role(self.predicate))


@dataclass(frozen=True)
class ConjunctiveQuery:
    answer: tuple[Argument, ...]
    atoms: tuple[Atom, ...]

    def __post_init__(self) -> None:
        if len(self.atoms) > MAX_QUERY_ATOMS:
            raise LimitError(f"the query has more than the limit of {MAX_QUERY_ATOMS} atoms")

    def spell(self, lexicon: Lexicon) -> str:
        """The query in rule syntax."""
        return f"Q{_bracketed(self.answer)} <- {self.spell_body(lexicon)}"

    def spell_body(self, lexicon: Lexicon) -> str:
        used = {argument for atom in self.atoms for argument in atom.arguments}
        free = [a for a in dict.fromkeys(self.answer) if isinstance(a, Variable) and a not in used]
        atoms = [*self.atoms, *(Atom(THING, (variable,)) for variable in free)]
        return ", ".join(
            lexicon.spell(atom.predicate, "class" if len(atom.arguments) == 1 else "role")
            + _bracketed(atom.arguments)
            for atom in atoms or [Atom(THING, (Variable("_"),))]
        )

    def parts(self) -> list["ConjunctiveQuery"]:
        """The smallest queries that share no existential variable; together they are this one."""
        groups: list[tuple[set[Argument], list[Atom]]] = []
        for atom in self.atoms:
            hidden: set[Argument] = {
                a for a in atom.arguments if isinstance(a, Variable) and a not in self.answer
            }
            joined = [group for group in groups if group[0] & hidden]
            groups = [group for group in groups if not group[0] & hidden]
            hidden.update(*(variables for variables, _ in joined))
            groups.append((hidden, [*(a for _, atoms in joined for a in atoms), atom]))
        return [
            ConjunctiveQuery(
                tuple(a for a in self.answer if any(a in atom.arguments for atom in atoms)),
                tuple(atoms),
            )
            for _, atoms in groups
        ]


def query_of_terms(terms: Iterable[Term]) -> ConjunctiveQuery:
    """The query whose answers have all of these terms."""
    answer = Variable("x")
    atoms = []
    for number, term in enumerate(terms):
        if isinstance(term, Named):
            atoms.append(Atom(term.iri, (answer,)))
        else:
            other = Variable(f"y{number}")
            atoms += [link(term.role, answer, other), Atom(term.filler, (other,))]
    return ConjunctiveQuery((answer,), tuple(atoms))


def link(role: Role, source: Argument, target: Argument) -> Atom:
    return Atom(role.iri, (target, source) if role.inverse else (source, target))


def _bracketed(arguments: tuple[Argument, ...]) -> str:
    return f"({','.join(map(str, arguments))})"
