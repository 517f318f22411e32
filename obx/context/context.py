"""What every question is asked about: a model, a specification, and perhaps data."""

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from obx.backends.backend import Backend
from obx.backends.choice import backend_for
from obx.base.batches import batches
from obx.base.caching import cached_property
from obx.base.deadline import NO_DEADLINE, Deadline
from obx.base.errors import Caveat, QueryError
from obx.models.model import NEEDS_PROOFS, Model
from obx.ontology.terms import Term
from obx.prove.prover import Prover, distinctions_in
from obx.space.arithmetic import expanded
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.formulas import Comparison, Formula, atoms
from obx.space.rounding import with_readable_ends
from obx.space.space import Space
from obx.space.valuesets import ValueSet
from obx.spec.spec import Spec
from obx.spec.vocabulary import Vocabulary

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from obx.space.population import Population


@dataclass(frozen=True, eq=False)
class Context:
    model: Model
    vocabulary: Vocabulary
    population: "Population | None" = None
    proofs: bool = True
    _cells: dict[int, Cells | None] = field(default_factory=dict, repr=False)
    # For what other layers derive from all of the above.
    cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def spec(self) -> Spec:
        return self.vocabulary.spec

    @property
    def space(self) -> Space:
        return self.model.space

    @cached_property
    def backend(self) -> Backend:
        return backend_for(self.model)

    def caveats(self, *terms: Term) -> tuple[Caveat, ...]:
        """What a proof in the mapped terms, and in these, leaves out or takes for granted."""
        return (*self.model.caveats, *self.spec.caveats(*terms))

    def caveats_without_terms(self) -> tuple[Caveat, ...]:
        return (*self.model.caveats, *self.space.caveats)

    def prover(self) -> Prover:
        """A new prover, whose answers owe nothing to earlier questions."""
        if not self.proofs:
            raise QueryError(NEEDS_PROOFS)
        return self.backend.prover(self.space)

    def require_copy(self) -> None:
        """Refuse a model of which obx has no exact copy."""
        if not self.backend.proves:
            raise QueryError(NEEDS_PROOFS)

    @cached_property
    def predictions(self) -> "NDArray[np.int64]":
        """Of the data's rows."""
        return self.predictions_by(NO_DEADLINE)

    def predictions_by(self, deadline: Deadline) -> "NDArray[np.int64]":
        """The same, or `OutOfTime`; the next call then goes on from where this one stopped."""
        import numpy as np

        data, done = self.population, self.cache.get("predictions", np.zeros(0, np.int64))
        if data is None:
            return done
        for part in batches(len(data), len(self.space.attributes), deadline, start=len(done)):
            predicted = self.model.form.predict(data.rows(part))
            done = self.cache["predictions"] = np.append(done, predicted)
        return done

    def prepare(self) -> None:
        """Do now the work that is cached, and that no deadline could interrupt."""
        for mapping in self.spec.mappings:
            for atom in atoms(mapping.condition.formula):
                if isinstance(atom, Comparison):
                    expanded(atom)
        if self.proofs:
            self.prover().prepare()

    def sampled(self, size: int) -> "Context":
        """The same context with at most this many rows of its data, evenly spread."""
        if self.population is None or len(self.population) <= size:
            return self
        rows = (self.population[index * len(self.population) // size] for index in range(size))
        return replace(self, population=type(self.population)(rows, len(self.space.attributes)))

    def coverage(self, formula: Formula) -> int | None:
        return None if self.population is None else self.population.count(formula)

    def readable(self, position: int, values: ValueSet, row: Instance | None) -> ValueSet:
        """Fewer of these values, with round ends. The row and the data's rows stay inside."""
        attribute = self.space.attributes[position]
        if attribute.kind != "real":
            return values
        in_data, kept = self.population.keys[position] if self.population else [], []
        for edge in values.edges:
            index = bisect_left(in_data, edge)
            kept += in_data[max(0, index - 1) : index + 1]
        kept += [row[position]] if row else []
        return with_readable_ends(attribute, values, sorted(kept))

    def cells(self, position: int) -> Cells | None:
        """The cells within which nothing tells an attribute's values apart; None if the model,
        a mapping or an assumption computes with the value itself."""
        if position not in self._cells:
            conditions = [*(m.condition for m in self.spec.mappings), *self.space.assumptions]
            of_spec = distinctions_in([condition.formula for condition in conditions], position)
            of_model = self.prover().distinctions(position)
            domain = self.space.attributes[position].domain
            is_cut = of_spec is not None and of_model is not None
            sets = [*(of_spec or ()), *(of_model or ())]
            self._cells[position] = Cells.cut(domain, sets) if is_cut else None
        return self._cells[position]
