"""A Boolean model, and the constructors that pick each class's best method."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from obx.base.errors import ModelError, QueryError
from obx.foil.boolean.circuits import Circuit, Cube, Nnf, cube_of
from obx.foil.boolean.oracles import (
    ClassOracle,
    CountingOracle,
    CubeOracle,
    DecomposableOracle,
    PropagationOracle,
    SatOracle,
)
from obx.foil.boolean.spelling import read_partial


@dataclass(frozen=True, eq=False, repr=False)
class BooleanModel:
    """A function from `dimension` features, each 0 or 1, to false or true.

    Make one with `obx.load_boolean_model`. `kind` names its class, such as "decision tree".
    """

    kind: str
    dimension: int
    # The negative class comes first, so a Boolean is an index.
    _oracles: tuple[ClassOracle, ClassOracle]

    def predict(self, instance: str | Sequence[int]) -> bool:
        """The class of an instance such as "1011" or [1, 0, 1, 1]."""
        values = read_partial(instance, self.dimension, "the instance")
        if None in values:
            raise QueryError("the instance has undefined features, so it has no prediction")
        ones = sum(1 << feature for feature, value in enumerate(values) if value)
        return self._oracles[True].circuit.value(ones)

    def __repr__(self) -> str:
        return f"<{self.kind} over {self.dimension} features>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.kind)} over {self.dimension} features</p>"


def oracles_for_query(model: BooleanModel) -> list[ClassOracle]:
    """An oracle for the negative class, then one for the positive class."""
    return [oracle.for_query() for oracle in model._oracles]


def from_circuit(kind: str, circuit: Circuit, negative: int, positive: int) -> BooleanModel:
    """`negative` is a wire for the negation of `positive`."""
    oracles = _general_oracle(circuit.nnf(negative)), _general_oracle(circuit.nnf(positive))
    return BooleanModel(kind, circuit.dimension, oracles)


def from_tree(
    circuit: Circuit, wires: Sequence[int], paths: Sequence[Sequence[Cube]]
) -> BooleanModel:
    """The wires and paths of the negative class come first."""
    negative = CubeOracle(circuit.nnf(wires[0]), paths[0])
    positive = CubeOracle(circuit.nnf(wires[1]), paths[1])
    return BooleanModel("decision tree", circuit.dimension, (negative, positive))


def from_ddnnf(circuit: Circuit, output: int) -> BooleanModel:
    positive, negative = circuit.nnf(output), circuit.nnf(-output)
    if feature := positive.shared_feature:
        raise ModelError(f"it is not decomposable: two inputs of an AND share feature {feature}")
    oracles: tuple[ClassOracle, ClassOracle]
    if positive.plainly_deterministic():
        oracles = CountingOracle(negative, positive), DecomposableOracle(positive)
        return BooleanModel("d-DNNF", circuit.dimension, oracles)
    oracles = _general_oracle(negative), DecomposableOracle(positive)
    return BooleanModel("DNNF", circuit.dimension, oracles)


def from_clauses(circuit: Circuit, written: Sequence[Sequence[int]], negated: bool) -> BooleanModel:
    """A CNF, or, if `negated`, the DNF that is its negation."""
    clauses = [tuple(dict.fromkeys(clause)) for clause in written if not _is_tautology(clause)]
    output = circuit.all_of([circuit.any_of(clause) for clause in clauses])
    falsifying_cubes = [cube_of(-literal for literal in clause) for clause in clauses]
    falsified = CubeOracle(circuit.nnf(-output), falsifying_cubes)
    kind = "DNF" if negated else "CNF"
    satisfied: ClassOracle = PropagationOracle(circuit.nnf(output), clauses)
    if all(len(clause) <= 2 for clause in clauses):
        kind = f"2-{kind}"
    elif all(map(_is_horn, clauses)):
        kind = "DNF of a negated Horn formula" if negated else "Horn CNF"
    else:
        satisfied = _general_oracle(satisfied.circuit)
    oracles = (satisfied, falsified) if negated else (falsified, satisfied)
    return BooleanModel(kind, circuit.dimension, oracles)


def _is_tautology(clause: Sequence[int]) -> bool:
    literals = set(clause)
    return any(-literal in literals for literal in literals)


def _is_horn(clause: Sequence[int]) -> bool:
    return sum(literal > 0 for literal in clause) <= 1


def _general_oracle(circuit: Nnf) -> ClassOracle:
    return SatOracle(circuit) if circuit.shared_feature else DecomposableOracle(circuit)
