"""What every prover offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from fractions import Fraction

from obx.base.caching import cached_property
from obx.base.deadline import Deadline
from obx.models.model import Model
from obx.prove.goals import Goal, goals_for
from obx.prove.instances import InstanceSolver
from obx.solvers.deletion import delete_needless
from obx.space.attributes import Instance
from obx.space.formulas import ALWAYS, AllOf, Formula, Within, atoms, negation, positions
from obx.space.space import Space
from obx.space.valuesets import ValueSet


class Prover(ABC):
    """A prover learns as it is asked, so each thread needs its own; a new one is cheap.

    Whether an instance exists never depends on earlier questions, but which one is found may.
    """

    # Whether this prover searches by branch and bound. If so, it finds an instance that wins by far
    # much more easily than one that barely wins, and all of `improving` costs about one proof.
    uses_branch_and_bound = False

    def __init__(self, model: Model, space: Space) -> None:
        self.model = model
        self.space = space

    @cached_property
    def instances(self) -> InstanceSolver:
        return InstanceSolver(self.space)

    @abstractmethod
    def find(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        deadline: Deadline,
        near: Instance | None = None,
    ) -> Instance | None:
        """An instance that meets the constraints and gets one of the classes, or None if it is
        proved that there is none. Where it has a choice, it keeps the values of `near`."""

    @abstractmethod
    def distinctions(self, position: int) -> Sequence[ValueSet] | None:
        """Sets of an attribute's values, at whose edges alone the model may tell a value from the
        next. None if it computes with the value itself."""

    def resolution(self, position: int) -> Fraction | None:
        """The step to which a bound on a real attribute is worth refining, if rounding blurs the
        model's boundary. None if bounds can be exact."""
        return None

    def influence(self, instance: Instance, classes: Collection[int]) -> Sequence[float]:
        """A guess at how far each attribute alone moves the instance towards these classes."""
        used = self.model.form.used
        return [float(position in used) for position in range(len(instance))]

    def improving(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        better: Callable[[Instance], Formula],
        deadline: Deadline,
        near: Instance | None = None,
    ) -> Iterator[Instance]:
        """Yield better and better instances that meet the constraints and get one of the classes.

        `better` maps an instance to the formula that the next one must meet. When the iterator
        ends, it is proved that no instance is better than the last.
        """
        bound: Formula = ALWAYS
        while instance := self.find([*constraints, bound], classes, deadline, near):
            yield instance
            bound = better(instance)

    def widest(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        pin: Within,
        deadline: Deadline,
        row: Instance,
    ) -> ValueSet | None:
        """Widen a pin on a numeric attribute, both ways from the row's value.

        The result stops just short of the nearest values at which an instance meets the constraints
        and gets one of the classes. None means that this prover has no faster way than bisection,
        which is left to the caller.
        """
        return None

    def few_changes(
        self,
        start: Instance,
        row: Instance,
        held: Sequence[int],
        others: Sequence[int],
        classes: Collection[int],
    ) -> list[int] | None:
        """Search locally from `start` for an instance of one of the classes that is like the row.

        `held` and `others` are positions of attributes. The instance has the row's values at all
        that are `held`. It has them at as many of the `others` as the search can manage, trying
        those in order. The result lists the `others` at which it still differs from the row.

        None proves nothing: the search may miss such an instance, and most provers do not try.
        """
        return None

    def irredundant(
        self,
        fixed: Sequence[Formula],
        candidates: Sequence[Formula],
        classes: Collection[int],
        deadline: Deadline,
        near: Instance | None = None,
    ) -> list[int]:
        """The indices of a minimal set of candidates that, with the fixed formulas, rules out the
        classes. The fixed formulas and all the candidates together must rule them out."""

        def is_needless(rest: list[int], index: int) -> bool:
            constraints = [*fixed, *(candidates[i] for i in rest), negation(candidates[index])]
            return self.find(constraints, classes, deadline, near) is None

        order = self.least_influential_first(candidates, classes, near)
        return sorted(delete_needless(order, is_needless))

    def least_influential_first(
        self, formulas: Sequence[Formula], classes: Collection[int], near: Instance | None
    ) -> list[int]:
        """The formulas' indices, ordered by the influence of their attributes. Dropping formulas in
        this order leaves few, and keeps the proofs on the way easy."""
        if near is None:
            return list(range(len(formulas)))
        influence = self.influence(near, classes)
        weights = [sum(influence[position] for position in positions(f)) for f in formulas]
        return sorted(range(len(formulas)), key=weights.__getitem__)

    def prepare(self) -> None:  # noqa: B027 - most provers have nothing to prepare
        """Do now what would otherwise hold up the first question beyond its deadline."""

    def goals(self, classes: Collection[int]) -> Sequence[Goal]:
        return goals_for(frozenset(classes), len(self.model.classes))

    def other_classes(self, predicted: int) -> frozenset[int]:
        """Every class but the predicted one."""
        return frozenset(range(len(self.model.classes))) - {predicted}


def distinctions_in(formulas: Sequence[Formula], position: int) -> list[ValueSet] | None:
    """The sets of an attribute's values that formulas tell apart; None if they compute with it."""
    sets = []
    for atom in atoms(AllOf(tuple(formulas))):
        if position in positions(atom):
            if not isinstance(atom, Within):
                return None
            sets.append(atom.values)
    return sets
