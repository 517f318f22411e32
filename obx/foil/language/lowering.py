"""From a syntax tree to a formula: definitions inlined, relations turned into counts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from lark import Token

from obx.base.errors import LimitError, Place, Problem, QueryError, did_you_mean
from obx.base.parsing import MAX_NESTING, place_of
from obx.foil import formulas
from obx.foil.formulas import ALWAYS, NEVER, Formula, all_of, any_of, negation, renamed
from obx.foil.language.syntax import Constant, Node, entries_of, subtrees, tokens
from obx.foil.predicates import equal, no_larger, strictly_subsumed, subsumed

MAX_FORMULA_SIZE = 20_000

# The total size of all formulas built for one text. It bounds the time that reading takes.
_MAX_WORK = 25 * MAX_FORMULA_SIZE

# Each sign's ASCII spelling.
_SPELLINGS = {"≠": "!=", "≤": "<=", "≥": ">=", "⊆": "<=", "⊂": "<", "⊇": ">=", "⊃": ">"}
# These signs compare sizes, even without size(…) around their operands.
_SIZE_SIGNS = {"⪯": "<=", "≼": "<=", "≺": "<", "⪰": ">=", "≽": ">=", "≻": ">"}

_SUBSUMPTIONS: dict[str, Callable[[str, str], Formula]] = {
    "<=": subsumed,
    "<": strictly_subsumed,
    ">=": lambda x, y: subsumed(y, x),
    ">": lambda x, y: strictly_subsumed(y, x),
    "=": equal,
    "!=": lambda x, y: negation(equal(x, y)),
}
_SIZES: dict[str, Callable[[str, str | int], Formula]] = {
    "<=": no_larger,
    "<": lambda x, y: no_larger(x, y, -1),
    ">=": lambda x, y: no_larger(y, x),
    ">": lambda x, y: no_larger(y, x, -1),
    "=": lambda x, y: all_of([no_larger(x, y), no_larger(y, x)]),
    "!=": lambda x, y: any_of([no_larger(x, y, -1), no_larger(y, x, -1)]),
}


@dataclass(frozen=True)
class Definition:
    """A named formula, and the file or text that it is defined in.

    The standard library has None for its `source`. A problem in one of its formulas is reported at
    the user's call.
    """

    parameters: tuple[str, ...]
    formula: Formula
    source: str | None = None


@dataclass
class Lowering:
    """Lowers one text. A constant becomes a free variable whose name is a key of `constants`."""

    source: str
    definitions: dict[str, Definition]
    constants: dict[str, tuple[Constant, Place]] = field(default_factory=dict)
    _work: int = 0

    def define(self, node: Node) -> tuple[str, Definition]:
        head, body = subtrees(node)
        name, *parameters = head.children
        for index, parameter in enumerate(parameters):
            if not isinstance(parameter, Token) or parameter.type != "NAME":
                raise self._error(f"a parameter of {name} must be a variable", parameter)
            if parameter in parameters[:index]:
                raise self._error(f"{name} has two parameters named {parameter}", parameter)
        earlier = self.definitions.get(str(name))
        if earlier and earlier.source == self.source:
            raise self._error(f"{name} is defined twice", name)
        formula, variables = self.lower(body)
        for variable, token in variables.items():
            if variable not in parameters:
                raise self._error(f"{variable} is not a parameter of {name}", token)
        return str(name), Definition(tuple(map(str, parameters)), formula, self.source)

    def lower(self, node: Node) -> tuple[Formula, dict[str, Token]]:
        """The formula, and where each free variable first appears."""
        variables: dict[str, Token] = {}
        return self._formula(node, variables), variables

    def _formula(self, node: Node, variables: dict[str, Token]) -> Formula:
        return self._within_limits(self._lowered(node, variables), node)

    def _within_limits(self, formula: Formula, node: Node) -> Formula:
        self._work += formula.size
        if formula.size > MAX_FORMULA_SIZE or self._work > _MAX_WORK:
            excess = f"larger than the limit of {MAX_FORMULA_SIZE:,} parts ({_MAX_WORK:,} in all)"
        elif max(formula.depth, formula.height) > MAX_NESTING:
            excess = f"nested deeper than the limit of {MAX_NESTING} levels"
        else:
            return formula
        message = f"with its definitions written out, this is {excess}"
        raise LimitError(Problem(message, place_of(node, self.source)))

    def _lowered(self, node: Node, variables: dict[str, Token]) -> Formula:
        match node.data:
            case "call":
                return self._call(node, variables)
            case "relation" | "sizes":
                return self._comparison(node, variables)
            case "exists" | "forall":
                return self._quantifier(node, variables)
            case "minimal":
                return self._minimal(node, variables)
        parts = [self._formula(child, variables) for child in subtrees(node)]
        match node.data:
            case "negation":
                return negation(parts[0])
            case "conjunction":
                return all_of(parts)
            case "disjunction":
                return any_of(parts)
            case "implication":
                return any_of([negation(parts[0]), parts[1]])
            case "equivalence":
                return any_of([all_of(parts), all_of(map(negation, parts))])
        return ALWAYS if node.data == "always" else NEVER

    def _call(self, node: Node, variables: dict[str, Token]) -> Formula:
        name, *written = node.children
        definition = self.definitions.get(str(name))
        if definition is None:
            hint = did_you_mean(str(name), self.definitions)
            raise self._error(f"{name} is not defined before this point{hint}", name)
        if len(written) != len(definition.parameters):
            usage = f"{name}({', '.join(definition.parameters)})"
            raise self._error(f"{name} is used as {usage}, but is given {len(written)}", name)
        arguments = [self._argument(argument, variables) for argument in written]
        names = dict(zip(definition.parameters, arguments, strict=True))
        place = None if definition.source else place_of(name, self.source)
        return renamed(definition.formula, names, place)

    def _comparison(self, node: Node, variables: dict[str, Token]) -> Formula:
        first, written, second = node.children
        sign = _SPELLINGS.get(str(written), str(written))
        left = self._argument(first, variables)
        if isinstance(second, Token) and second.type == "WHOLE_NUMBER":
            return _SIZES[sign](left, int(second))
        right = self._argument(second, variables)
        if node.data == "sizes" or sign in _SIZE_SIGNS:
            return _SIZES[_SIZE_SIGNS.get(sign, sign)](left, right)
        return _SUBSUMPTIONS[sign](left, right)

    def _quantifier(self, node: Node, variables: dict[str, Token]) -> Formula:
        names, body = subtrees(node)
        formula, inner = self.lower(body)
        bind = formulas.exists if node.data == "exists" else formulas.forall
        for name in reversed(tokens(names)):
            formula = self._within_limits(
                bind(str(name), formula, place_of(node, self.source)), node
            )
            inner.pop(name, None)
        _merge_variables(variables, inner)
        return formula

    def _minimal(self, node: Node, variables: dict[str, Token]) -> Formula:
        # The user may name the subject, the order's two variables, or all three, in that order.
        names = list(map(str, tokens(node)))
        subject = names[0] if len(names) in (1, 3) else "x"
        before, after = names[-2:] if len(names) > 1 else ("y", "z")
        body_node, order_node = subtrees(node)
        body, in_body = self.lower(body_node)
        order, in_order = self.lower(order_node)
        if subject not in in_body:
            message = f"min looks for {subject}, which this formula lacks"
            raise self._error(f"{message}; name the variable, as in min[w: …, …]", body_node)
        if before == after or before not in in_order or after not in in_order:
            message = f"the order must say when {before} comes before {after}"
            raise self._error(f"{message}; name other variables, as in min[…, a, b: …]", order_node)
        del in_order[before], in_order[after]
        if subject in in_order:
            message = f"the order cannot depend on {subject}, which min looks for"
            raise self._error(message, in_order[subject])
        _merge_variables(variables, in_body)
        _merge_variables(variables, in_order)
        return formulas.minimal(subject, body, before, after, order, place_of(node, self.source))

    def _argument(self, node: Node | Token, variables: dict[str, Token]) -> str:
        """The name of the variable that stands for this argument."""
        constant: Constant
        if isinstance(node, Token):
            if node.type == "NAME":
                variables.setdefault(str(node), node)
                return str(node)
            constant = str(node)
        elif node.data == "size":
            return self._argument(node.children[0], variables)
        else:
            constant = entries_of(node, self.source)
        self.constants.setdefault(repr(constant), (constant, place_of(node, self.source)))
        return repr(constant)

    def _error(self, message: str, node: Node | Token) -> QueryError:
        return QueryError(Problem(message, place_of(node, self.source)))


def _merge_variables(variables: dict[str, Token], more: Mapping[str, Token]) -> None:
    for name, token in more.items():
        variables.setdefault(name, token)
