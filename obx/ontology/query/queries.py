"""Conjunctive queries over an ontology's classes and roles."""

from collections.abc import Iterable
from dataclasses import dataclass

from obx.base.errors import LimitError
from obx.ontology.lexicon import Lexicon
from obx.ontology.terms import THING, Exists, Named, Role, Term

MAX_QUERY_ATOMS = 200


@dataclass(frozen=True)
class QueryVariable:
    name: str

    def __str__(self) -> str:
        return f"?{self.name}"


@dataclass(frozen=True)
class Constant:
    """An individual or a value, as it is written; two are the same only if written alike."""

    text: str

    def __str__(self) -> str:
        return self.text


Argument = QueryVariable | Constant


@dataclass(frozen=True)
class QueryAtom:
    """A class with one argument, or a role with two."""

    predicate: str
    arguments: tuple[Argument, ...]

    @property
    def term(self) -> Term:
        """What the atom says of its first argument."""
        return Named(self.predicate) if len(self.arguments) == 1 else Exists(Role(self.predicate))

    def spell(self, lexicon: Lexicon) -> str:
        name = lexicon.spell(self.predicate, "class" if len(self.arguments) == 1 else "role")
        return name + _bracketed(self.arguments)


@dataclass(frozen=True)
class ConjunctiveQuery:
    answer: tuple[Argument, ...]
    atoms: tuple[QueryAtom, ...]

    def __post_init__(self) -> None:
        if len(self.atoms) > MAX_QUERY_ATOMS:
            raise LimitError(f"the query has more than the limit of {MAX_QUERY_ATOMS} atoms")

    def spell(self, lexicon: Lexicon) -> str:
        """The query in rule syntax."""
        return f"Q{_bracketed(self.answer)} <- {self.spell_body(lexicon)}"

    def spell_body(self, lexicon: Lexicon) -> str:
        """The atoms in rule syntax, which needs one for each answer variable, and at least one."""
        used = {argument for atom in self.atoms for argument in atom.arguments}
        atoms = list(self.atoms)
        for argument in dict.fromkeys(self.answer):
            if isinstance(argument, QueryVariable) and argument not in used:
                atoms.append(QueryAtom(THING, (argument,)))
        if not atoms:
            atoms.append(QueryAtom(THING, (QueryVariable("_"),)))
        return ", ".join(atom.spell(lexicon) for atom in atoms)

    def parts(self) -> list["ConjunctiveQuery"]:
        """The smallest queries that share no existential variable; together they are this one."""
        # Each group has its existential variables and its atoms.
        groups: list[tuple[set[Argument], list[QueryAtom]]] = []
        for atom in self.atoms:
            existential = self._existential_variables(atom)
            joined_atoms = []
            separate = []
            for variables, atoms in groups:
                if variables & existential:
                    existential |= variables
                    joined_atoms += atoms
                else:
                    separate.append((variables, atoms))
            groups = [*separate, (existential, [*joined_atoms, atom])]
        return [self._restricted_to(atoms) for _, atoms in groups]

    def _existential_variables(self, atom: QueryAtom) -> set[Argument]:
        variables = (argument for argument in atom.arguments if isinstance(argument, QueryVariable))
        return {variable for variable in variables if variable not in self.answer}

    def _restricted_to(self, atoms: list[QueryAtom]) -> "ConjunctiveQuery":
        used = {argument for atom in atoms for argument in atom.arguments}
        answer = tuple(argument for argument in self.answer if argument in used)
        return ConjunctiveQuery(answer, tuple(atoms))


def query_of_terms(terms: Iterable[Term]) -> ConjunctiveQuery:
    """The query whose answers have all of these terms."""
    answer = QueryVariable("x")
    atoms = []
    for number, term in enumerate(terms):
        if isinstance(term, Named):
            atoms.append(QueryAtom(term.iri, (answer,)))
        else:
            other = QueryVariable(f"y{number}")
            atoms += [role_atom(term.role, answer, other), QueryAtom(term.filler, (other,))]
    return ConjunctiveQuery((answer,), tuple(atoms))


def role_atom(role: Role, source: Argument, target: Argument) -> QueryAtom:
    return QueryAtom(role.iri, (target, source) if role.inverse else (source, target))


def _bracketed(arguments: tuple[Argument, ...]) -> str:
    return f"({','.join(map(str, arguments))})"
