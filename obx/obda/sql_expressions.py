"""From sqlglot's expressions to obx's own, which have few operators."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from obx.obda.errors import UntranslatableError
from obx.obda.expressions import Call, Constant, Expression, is_not_null
from obx.ontology.literals import number_in
from obx.space.conditions import shortened

_RELATIONS = {exp.EQ: "=", exp.NEQ: "!=", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
# Division is not here: some databases drop the remainder, and which ones depends on the columns.
_BINARY = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.DPipe: "||"}
_UNARY = {exp.Not: "not", exp.Lower: "lower", exp.Upper: "upper", exp.Length: "length"}
# SQLite's dialect takes a name in each kind of quotes that some database uses.
DIALECT = "sqlite"
_NULL = Constant(None)


def unsupported(node: Any) -> UntranslatableError:
    written = shortened(node.sql(DIALECT, comments=False))
    return UntranslatableError(f"obx cannot evaluate SQL like {written}")


@dataclass(frozen=True)
class ExpressionReader:
    """`column` gives what a name means, after its table's alias or an empty text."""

    column: Callable[[str, str], Expression]

    def result(self, node: Any) -> Expression:
        """A query's result that obx cannot evaluate is a fault only where a mapping uses it."""
        if node.find(exp.AggFunc, exp.Window, exp.UDTF, exp.Explode, exp.Anonymous):
            raise unsupported(node)  # These may change which rows there are.
        try:
            return self.read(node)
        except UntranslatableError as error:
            return Call("unsupported", (Constant(str(error)),))

    def read(self, node: Any) -> Expression:
        kind = type(node)
        if node.args.get("negate"):
            positive = node.copy()
            positive.set("negate", None)
            return Call("not", (self.read(positive),))
        if kind in _RELATIONS:
            return _comparison(_RELATIONS[kind], self.read(node.this), self.read(node.expression))
        if kind in _BINARY:
            return self._call(_BINARY[kind], node.this, node.expression)
        if kind in _UNARY:
            return self._call(_UNARY[kind], node.this)
        match node:
            case exp.Paren():
                return self.read(node.this)
            case exp.Column():
                return self.column(node.table, node.name)
            case exp.And() | exp.Or():
                return self._call(node.key, *node.flatten())
            case exp.Null() | exp.Boolean() | exp.Literal() | exp.Neg(this=exp.Literal()):
                return _constant(node)
            case exp.Cast(this=exp.Literal(is_string=True)) if node.to.is_type("date"):
                return _constant(node.this)
            case exp.Cast() if node.to.is_type("text", "varchar") and not node.to.expressions:
                return self._call("||", node.this)
            case exp.Is() | exp.In() | exp.Between() | exp.Like() | exp.ILike():
                return self._test(node)
            case exp.Case() | exp.Coalesce() | exp.Nullif():
                return self._choice(node)
            case exp.Trim() if not node.expression and not node.args.get("position"):
                return self._call("trim", node.this)
            case exp.Replace() if node.args.get("replacement"):
                return self._call("replace", node.this, node.expression, node.args["replacement"])
        raise unsupported(node)

    def _call(self, operator: str, *nodes: Any) -> Call:
        return Call(operator, tuple(map(self.read, nodes)))

    def _test(self, node: Any) -> Expression:
        subject = self.read(node.this)
        match node:
            case exp.Is(expression=exp.Null()):
                return _is_null(subject)
            case exp.Is(expression=exp.Boolean(this=truth)):
                tested = subject if truth else Call("not", (subject,))
                return Call("if", (tested, Constant(True), Constant(False)))
            case exp.In() if node.expressions:
                members = map(self.read, node.expressions)
                return Call("or", tuple(_comparison("=", subject, own) for own in members))
            case exp.Between() if not node.args.get("symmetric"):
                low, high = self.read(node.args["low"]), self.read(node.args["high"])
                ends = _comparison(">=", subject, low), _comparison("<=", subject, high)
                return Call("and", ends)
            case exp.Like() | exp.ILike():
                return Call(node.key, (subject, self.read(node.expression)))
        raise unsupported(node)

    def _choice(self, node: Any) -> Expression:
        branches: list[tuple[Expression, Expression]] = []
        if isinstance(node, exp.Coalesce):
            *firsts, chosen = map(self.read, [node.this, *node.expressions])
            branches += ((is_not_null(own), own) for own in firsts)
        elif isinstance(node, exp.Nullif):
            chosen = self.read(node.this)
            branches.append((_comparison("=", chosen, self.read(node.expression)), _NULL))
        else:
            chosen = self.read(node.args["default"]) if node.args.get("default") else _NULL
            for branch in node.args["ifs"]:
                test = self.read(branch.this)
                if node.this:
                    test = _comparison("=", self.read(node.this), test)
                branches.append((test, self.read(branch.args["true"])))
        for test, value in reversed(branches):
            chosen = Call("if", (test, value, chosen))
        return chosen


def _constant(node: Any) -> Constant:
    if isinstance(node, exp.Null | exp.Boolean):
        return Constant(node.this)
    if node.is_string:
        return Constant(node.name)
    if (number := number_in(node.sql(comments=False))) is None:
        raise unsupported(node)
    return Constant(number)


def _comparison(relation: str, left: Expression, right: Expression) -> Expression:
    """It goes into the branches of an `if`, so that each column is compared as it is."""
    # A text that is chosen may lose its column's collation, so it is compared as a result.
    if isinstance(right, Constant) and not isinstance(right.value, str):
        return _in_each_branch(left, lambda own: Call(relation, (own, right)))
    return Call(relation, (left, right))


def _is_null(subject: Expression) -> Expression:
    return _in_each_branch(subject, lambda own: Call("is null", (own,)))


def _in_each_branch(subject: Expression, test: Callable[[Expression], Expression]) -> Expression:
    if isinstance(subject, Call) and subject.operator == "if":
        condition, *values = subject.operands
        return Call("if", (condition, *(_in_each_branch(own, test) for own in values)))
    return test(subject)
