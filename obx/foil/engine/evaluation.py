"""The truth of a formula whose free variables all have values: the ExplAIner paper's Eval."""

from abc import ABC, abstractmethod

from obx.base.deadline import Deadline
from obx.foil.engine.patterns import count_holds
from obx.foil.formulas import (
    ALWAYS,
    NEVER,
    And,
    AtMost,
    Existential,
    Formula,
    Minimal,
    Or,
    Reach,
    Universal,
    all_of,
    any_of,
)
from obx.foil.structure import Bindings, Partial, Structure


class Evaluator(ABC):
    """Evaluates formulas on one structure, and leaves the quantifiers to a subclass's `witness`.

    Its owner may replace `deadline` between one answer and the next.
    """

    def __init__(self, structure: Structure, deadline: Deadline) -> None:
        self.structure = structure
        self.deadline = deadline
        self._reached: dict[tuple[Partial, bool], bool] = {}

    def holds(self, formula: Formula, bindings: Bindings) -> bool:
        match formula:
            case AtMost():
                return count_holds(formula, bindings)
            case Reach(name, positive, wanted):
                return self.reaches(bindings[name], positive) == wanted
            case And(parts):
                return all(self.holds(part, bindings) for part in parts)
            case Or(parts):
                return any(self.holds(part, bindings) for part in parts)
            case Existential(name, body):
                return self.witness(name, body, bindings) is not None
            case Universal():
                return self.counterexample(formula, bindings) is None
            case Minimal():
                return self.holds(formula.expansion, bindings)

    def reaches(self, partial: Partial, positive: bool) -> bool:
        """Whether an instance of the class fits `partial`. Some instance must fit it."""
        reached = self._reached.get((partial, positive))
        if reached is None:
            reached = self.structure.reaches(partial, positive, self.deadline)
            self._reached[partial, positive] = reached
            # It reaches some class; and if it is full in a decisive structure, only one.
            if not reached or (self.structure.decisive and None not in partial):
                self._reached[partial, not positive] = not reached
        return reached

    def reduced(self, formula: Formula, bindings: Bindings) -> Formula:
        """The formula, without the parts that the bindings decide."""
        if formula.free <= bindings.keys():
            return ALWAYS if self.holds(formula, bindings) else NEVER
        match formula:
            case And(parts):
                return all_of(self.reduced(part, bindings) for part in parts)
            case Or(parts):
                return any_of(self.reduced(part, bindings) for part in parts)
            case Existential(name, body, place):
                body = self.reduced(body, bindings)
                return Existential(name, body, place) if name in body.free else body
        return formula

    def counterexample(self, formula: Universal, bindings: Bindings) -> Partial | None:
        return self.witness(formula.name, formula.refutation, bindings)

    @abstractmethod
    def witness(self, name: str, formula: Formula, bindings: Bindings) -> Partial | None:
        """A value of the variable that makes the formula true."""
