"""From a row's pins and terms to one explanation, in steps that are each proved.

1. Each pin that is needless is dropped, and then the terms descend. No part can now go.
2. Each pin is widened in turn. A term that it implied may then be needless, so the terms descend
   again.

The first step is by far the quicker, so a minimal explanation exists early. Under trees the core
takes the same steps, for as long as they are quick, and the rest are taken here.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import variations
from obx.explain.lattice import Lattice
from obx.explain.widening import DecimalSteps, steps_of, widened
from obx.prove.prover import Prover
from obx.solvers.deletion import delete_needless
from obx.space.attributes import Instance
from obx.space.formulas import Formula, Within, conjuncts, negation
from obx.space.valuesets import ValueSet

# With more, it pays to try a counterexample with every category at once.
_FEW_CATEGORIES = 6


@dataclass(frozen=True)
class RowQuestion:
    """What stays the same while one row is explained.

    `formulas` are those of the row's terms, the first to be dropped first. `given` are taken for
    granted, and `rivals` are the classes to rule out.
    """

    context: Context
    prover: Prover
    instance: Instance
    rivals: Collection[int]
    formulas: Sequence[Formula]
    given: Sequence[Formula]
    deadline: Deadline

    def counterexample(self, constraints: Sequence[Formula]) -> Instance | None:
        formulas = [*self.given, *constraints]
        return self.prover.find(formulas, self.rivals, self.deadline, self.instance)

    def lattice(self, pins: Sequence[Within]) -> Lattice:
        given = [*self.given, *pins]
        return Lattice(self.prover, self.instance, self.rivals, self.formulas, self.deadline, given)


class Generalisation:
    """Whenever it is stopped, the `pins` and the terms that the `lattice` has reached suffice.

    The pins come in the order in which to drop and widen them. With all the terms, they must
    suffice.
    """

    def __init__(self, question: RowQuestion, pins: Sequence[Within]) -> None:
        self._question = question
        self.pins = list(pins)
        self.lattice = question.lattice(pins)
        # The positions of the pins that are proved to be needed, and to be at their widest.
        self._needed: set[int] = set()
        self.widest: set[int] = set()
        self._has_descended = False
        self._unimplied: int | None = None
        # Why some values were left out of a pin without a counterexample.
        self._doubt: str | None = None

    @property
    def doubt(self) -> str | None:
        return self.lattice.doubt or self._doubt

    @property
    def is_minimal(self) -> bool:
        """Whether it is proved that no pin or term can go."""
        all_needed = all(pin.position in self._needed for pin in self.pins)
        return all_needed and self._has_descended and self.lattice.doubt is None

    @property
    def terms(self) -> int:
        """The set that the lattice has reached, perhaps without the terms that others imply."""
        return self.lattice.reached if self._unimplied is None else self._unimplied

    def run(self, omission_order: Sequence[int]) -> None:
        """`omission_order` is that in which to leave out the terms that others imply."""
        self._take_compiled_steps(omission_order)
        if not self._has_descended:
            try:
                terms = self.lattice.formulas_of(self.lattice.everything)
                # An absence says all that the pins of its flags do.
                said = {part for formula in terms for part in conjuncts(formula)}
                self.pins = [pin for pin in self.pins if pin not in said]
                delete_needless(self.pins, partial(self._is_needless, terms))
            finally:
                self.lattice = self._question.lattice(self.pins)
            self.descend(self.lattice.everything)
        for pin in self.pins:
            if pin.position not in self.widest:
                self._widen(pin)

    def descend(self, terms: int) -> None:
        """Go down from a closed, sufficient set of terms."""
        self._has_descended, self._unimplied = False, None
        self.lattice.descend(terms)
        self._has_descended = True

    def _take_compiled_steps(self, omission_order: Sequence[int]) -> None:
        question = self._question
        regions = question.context.compiled_regions
        # A budget of nodes must end at the same step on every run, and the core goes by the clock.
        if regions is None or question.deadline.nodes != math.inf:
            return
        from obx.native.generalising import RegionProgress, Stage

        question.deadline.check()
        region = regions.generalise(
            question.instance,
            question.rivals,
            question.given,
            question.formulas,
            omission_order,
            self.pins,
            question.deadline.remaining(),
        )
        if region is None:
            return
        staged = zip(self.pins, region.pins, strict=True)
        self.pins = []
        for pin, (stage, runs) in staged:
            position = pin.position
            if stage == Stage.WIDEST:
                self.widest.add(position)
            if stage in (Stage.NEEDED, Stage.WIDEST):
                self._needed.add(position)
            if (values := regions.values(position, runs)) != pin.domain:
                self.pins.append(Within(position, values, pin.domain))
        self.lattice = question.lattice(self.pins)
        self.lattice.resume(region.terms, region.profiles)
        self._has_descended = region.progress != RegionProgress.BEGUN
        self._unimplied = region.unimplied if region.progress == RegionProgress.FINISHED else None

    def _is_needless(self, terms: list[Formula], rest: list[Within], pin: Within) -> bool:
        """A pin that is undecided stays, and widening it tries again."""
        if pin.position in self._needed:
            return False
        try:
            if not self._question.counterexample([*terms, *rest, negation(pin)]):
                return True
            self._needed.add(pin.position)
        except OutOfTime:
            raise
        except Undecided:
            pass
        return False

    def _widen(self, pin: Within) -> None:
        """Nothing is kept until the terms have descended too, so the result stays minimal."""
        context, position = self._question.context, pin.position
        others = [*self.lattice.reached_formulas, *(own for own in self.pins if own is not pin)]
        doubts: list[str] = []
        attribute, steps = context.space.attributes[position], steps_of(context, position)
        values = widened(
            attribute,
            steps,
            pin.values,
            obstacle=partial(self._obstacle, others, position, doubts),
            widest=partial(self._widest_interval, others, pin),
        )
        wider = [Within(position, values, pin.domain)] if values != pin.domain else []
        index = self.pins.index(pin)
        pins = [*self.pins[:index], *wider, *self.pins[index + 1 :]]
        lattice = self.lattice.under([*self._question.given, *pins])
        if values != pin.values and lattice.may_descend():
            lattice.descend(lattice.reached)
        self.pins, self.lattice = pins, lattice
        if doubts:
            self._doubt = doubts[-1]
            return
        # Between two decimal steps there are values that were never tried.
        if not isinstance(steps, DecimalSteps) or attribute.regular <= values:
            self.widest.add(position)
        if values & attribute.regular:
            # Only a counterexample has stopped it from taking in every value.
            self._needed.add(position)

    def _widest_interval(self, others: list[Formula], pin: Within) -> ValueSet | None:
        own = self._question
        among_amounts = replace(pin, domain=own.context.space.attributes[pin.position].regular)
        try:
            return own.prover.widest(
                [*own.given, *others], own.rivals, among_amounts, own.deadline, own.instance
            )
        except OutOfTime:
            raise
        except Undecided:
            return None

    def _obstacle(
        self, others: list[Formula], position: int, doubts: list[str], values: ValueSet
    ) -> ValueSet | None:
        """Empty if the class is proved to stay, with these values in the place of the pin's."""
        question = self._question
        space = question.context.space
        try:
            found = question.counterexample([*others, space.within(position, values)])
        except OutOfTime:
            raise
        except Undecided as undecided:
            doubts.append(str(undecided))
            return None
        if found is None:
            return ValueSet()
        if space.attributes[position].is_numeric or values.size < _FEW_CATEGORIES:
            return ValueSet.of(found[position])
        changes = [(position, key) for key in values.keys()]  # noqa: SIM118
        constraints = [*question.given, *others]
        alike = variations(question.context, found, changes, constraints, question.rivals)
        return ValueSet.of(found[position], *(key for _, key in alike))
