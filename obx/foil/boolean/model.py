"""A Boolean model, and the constructors that pick each class's best method."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from obx.base.errors import ModelError, QueryError
from obx.foil.boolean.circuits import Circuit, Cube, Nnf, cube_of
from obx.foil.boolean.sides import Complement, Cubes, Decomposable, Propagated, Side, Solved
from obx.foil.boolean.spelling import read_partial


@dataclass(frozen=True, eq=False, repr=False)
class BooleanModel:
    """A function from `dimension` features, each 0 or 1, to false or true.

    Make one with `obx.load_boolean_model`. `kind` names its class, such as "decision tree".
    """

    kind: str
    dimension: int
    _sides: tuple[Side, Side]

    def predict(self, instance: str | Sequence[int]) -> bool:
        """The class of an instance such as "1011" or [1, 0, 1, 1]."""
        values = read_partial(instance, self.dimension, "the instance")
        if None in values:
            raise QueryError("the instance has undefined features, so it has no prediction")
        return self._sides[True].circuit.value(sum(1 << f for f, v in enumerate(values) if v))

    def __repr__(self) -> str:
        return f"<{self.kind} over {self.dimension} features>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.kind)} over {self.dimension} features</p>"


def sides_for_query(model: BooleanModel) -> list[Side]:
    """The negative side, then the positive one."""
    return [side.for_query() for side in model._sides]


def from_circuit(kind: str, circuit: Circuit, negative: int, positive: int) -> BooleanModel:
    """`negative` is a wire for the negation of `positive`."""
    sides = _side(circuit.nnf(negative)), _side(circuit.nnf(positive))
    return BooleanModel(kind, circuit.dimension, sides)


def from_tree(
    circuit: Circuit, wires: Sequence[int], paths: Sequence[Sequence[Cube]]
) -> BooleanModel:
    """The wires and paths of the negative class come first."""
    negative, positive = (Cubes(circuit.nnf(w), p) for w, p in zip(wires, paths, strict=True))
    return BooleanModel("decision tree", circuit.dimension, (negative, positive))


def from_ddnnf(circuit: Circuit, output: int) -> BooleanModel:
    positive, negative = circuit.nnf(output), circuit.nnf(-output)
    if feature := positive.shared_feature:
        raise ModelError(f"it is not decomposable: two inputs of an AND share feature {feature}")
    if positive.plainly_deterministic():
        sides = Complement(negative, positive), Decomposable(positive)
        return BooleanModel("d-DNNF", circuit.dimension, sides)
    return BooleanModel("DNNF", circuit.dimension, (_side(negative), Decomposable(positive)))


def from_clauses(circuit: Circuit, written: Sequence[Sequence[int]], negated: bool) -> BooleanModel:
    """A CNF, or, if `negated`, the DNF that is its negation."""
    distinct = (dict.fromkeys(clause) for clause in written)
    clauses = [tuple(c) for c in distinct if not any(-literal in c for literal in c)]
    output = circuit.all_of([circuit.any_of(clause) for clause in clauses])
    broken = Cubes(circuit.nnf(-output), [cube_of(-literal for literal in c) for c in clauses])
    kind = "DNF" if negated else "CNF"
    met: Side = Propagated(circuit.nnf(output), clauses)
    if all(len(clause) <= 2 for clause in clauses):
        kind = f"2-{kind}"
    elif all(sum(literal > 0 for literal in clause) <= 1 for clause in clauses):
        kind = "DNF of a negated Horn formula" if negated else "Horn CNF"
    else:
        met = _side(met.circuit)
    return BooleanModel(kind, circuit.dimension, (met, broken) if negated else (broken, met))


def _side(circuit: Nnf) -> Side:
    return Solved(circuit) if circuit.shared_feature else Decomposable(circuit)
