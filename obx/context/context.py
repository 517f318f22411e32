"""What every question is asked about: a model, a specification, and perhaps data."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from obx.backends.backend import Backend
from obx.backends.choice import backend_for, with_misfits
from obx.base.batches import batches
from obx.base.caching import BoundedCache, cached_property
from obx.base.deadline import NO_DEADLINE, Deadline
from obx.base.errors import Caveat, DataError, QueryError, did_you_mean
from obx.base.options import listed_names
from obx.context.setup import Setup
from obx.models.model import NEEDS_PROOFS, Model
from obx.ontology.terms import Term, absent_class, signature
from obx.prove.prover import Prover, distinctions_in
from obx.space.arithmetic import expanded
from obx.space.attributes import Attribute, Instance
from obx.space.cells import Cells
from obx.space.followers import Follower
from obx.space.formulas import AllOf, Comparison, Formula, atoms, positions
from obx.space.rounding import with_readable_ends
from obx.space.space import Space
from obx.space.spelling import spell_value
from obx.space.valuesets import ValueSet
from obx.spec.queries import parse_term
from obx.spec.reason_lines import ReasonLine
from obx.spec.spec import Spec
from obx.spec.vocabulary import Vocabulary
from obx.tables.rows import Row, read_instance, read_key

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from obx.prove.ensembles.regions import CompiledRegions
    from obx.space.population import Population

# An entry may be as large as a copy of the model, as for a margin.
_CACHE_ENTRIES = 16
_MOST_NODES_COPIED = 50_000
_MOST_FLAGS_COMPILED = 200


@dataclass(frozen=True, eq=False)
class Context:
    """`reason_lines` has those of each class that has any. `cache` is for what the questions derive
    from the other fields, and wish to keep. What owes nothing to the terms goes into `data_cache`,
    which contexts of other specifications may share."""

    model: Model
    vocabulary: Vocabulary
    population: "Population | None" = None
    setup: Setup = field(default_factory=Setup)
    reason_lines: Mapping[int, tuple[ReasonLine, ...]] = field(default_factory=dict)
    cache: BoundedCache = field(
        default_factory=lambda: BoundedCache(_CACHE_ENTRIES), init=False, repr=False
    )
    data_cache: BoundedCache = field(
        default_factory=lambda: BoundedCache(_CACHE_ENTRIES), init=False, repr=False
    )
    _cells: dict[int, Cells | None] = field(default_factory=dict, repr=False)

    @property
    def spec(self) -> Spec:
        return self.vocabulary.spec

    @property
    def space(self) -> Space:
        return self.model.space

    @cached_property
    def backend(self) -> Backend:
        return backend_for(self.model)

    @property
    def proofs(self) -> bool:
        """Whether proofs are wanted, and possible."""
        return self.setup.proofs and self.backend.proves

    def prover(self) -> Prover:
        """A new prover, whose answers owe nothing to earlier questions."""
        if not self.proofs:
            raise QueryError(NEEDS_PROOFS)
        return self.backend.prover(self.space)

    @cached_property
    def compiled_regions(self) -> "CompiledRegions | None":
        """What generalises a row's terms in the core, if the model is an ensemble.

        It holds a second copy of the trees. The questions about a large model take so long that
        the core would save too little for that. And it holds a box for each term, which a set with
        many codes has no room for. It knows no special codes, which a range must pass over.
        """
        ensemble = self.backend.ensemble
        if ensemble is None or len(ensemble.test) > _MOST_NODES_COPIED:
            return None
        if sum(len(code_set.flags) for code_set in self.space.sets) > _MOST_FLAGS_COMPILED:
            return None
        if any(attribute.special_codes for attribute in self.space.plain):
            return None
        from obx.prove.ensembles.regions import CompiledRegions

        return CompiledRegions(ensemble, self.space, self.vocabulary.distinct())

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "compiled_regions"}

    def prepare(self) -> None:
        """Do now the work that is cached, and that no deadline could interrupt."""
        for mapping in self.spec.mappings:
            for atom in atoms(mapping.condition.formula):
                if isinstance(atom, Comparison):
                    expanded(atom)
        if self.proofs:
            self.prover().prepare()

    def caveats(
        self, row: Instance | None = None, terms: Iterable[Term] | None = None
    ) -> tuple[Caveat, ...]:
        """What a search among the mapped terms leaves out or takes for granted. Its answer has
        these `terms`, or with None may have any."""
        of_terms = self.caveats_of_any_term if terms is None else self._caveats_of_terms(terms)
        return (*self.model.caveats, *of_terms, *self.spec.caveats(), *self.space.caveats_of(row))

    def _caveats_of_terms(self, terms: Iterable[Term]) -> tuple[Caveat, ...]:
        gaps = self.spec.gaps
        return (*gaps.caveats(terms), *gaps.caveats_of_the_search()) if gaps else ()

    @cached_property
    def caveats_of_any_term(self) -> tuple[Caveat, ...]:
        return self._caveats_of_terms(self.vocabulary.distinct().values()) if self.spec.gaps else ()

    def caveats_without_terms(self, row: Instance | None = None) -> tuple[Caveat, ...]:
        return (*self.model.caveats, *self.space.caveats, *self.space.caveats_of(row))

    # From the user's names and values to positions and keys.

    def read_row(self, row: Row) -> Instance:
        return read_instance(self.space, row)

    def read_attributes(self, names: str | Iterable[str] | None) -> frozenset[int]:
        """The positions of one attribute, of several, or of none. A term stands for the
        attributes that it depends on, and a set for its flags."""
        return frozenset().union(*map(self._positions_named, listed_names(names)))

    def _positions_named(self, name: str) -> frozenset[int]:
        if self.is_term(name):
            return positions(self.vocabulary.formula(self.read_term(name)))
        code_set = self.space.set_named(name)
        return code_set.positions if code_set else frozenset({self.space.positions[name]})

    def followers_of(self, names: Sequence[str]) -> dict[int, Follower]:
        """By position, the filled-in columns that change with the terms among these names."""
        behind_terms = self.read_attributes(filter(self.is_term, names))
        followers = self.spec.recorded.followers(behind_terms)
        free = self.read_attributes(names)
        return {own.is_set.position: own for own in followers if own.is_set.position not in free}

    def classes_under(self, names: Sequence[str]) -> frozenset[str]:
        """The classes at or below the terms among these names."""
        terms = map(self.read_term, filter(self.is_term, names))
        tops = (absent_class(term) or signature(term)[0] for term in terms)
        return frozenset().union(*map(self.spec.ontology.at_or_below, tops))

    def is_term(self, name: str) -> bool:
        """Whether a name can only be a term's. One that is both means the attribute."""
        return name not in self.space.positions and not self.space.set_named(name)

    def read_attribute(self, name: str) -> int:
        """The position of one attribute, where no term will do."""
        if name not in self.space.positions:
            hint = did_you_mean(str(name), self.space.declared_names)
            raise QueryError(f"unknown attribute {name}{hint}")
        return self.space.positions[name]

    def read_term(self, name: str) -> Term:
        """A term in the place of an attribute. It must depend on one."""
        try:
            term = parse_term(str(name), self.spec)
        except QueryError as error:
            hint = did_you_mean(str(name), self.space.declared_names)
            as_a_term = f"; as a term: {error.problems[0].message}" if self.spec.mappings else ""
            raise QueryError(f"unknown attribute {name}{hint or as_a_term}") from None
        if not positions(self.vocabulary.formula(term)):
            raise QueryError(f"the term {name} depends on no attribute, or on no code of the model")
        return term

    def read_class(self, label: object) -> int:
        """The position of a class, given by the model's own label or by that label as text."""
        classes = self.model.classes
        try:
            return read_key(Attribute.categorical("class", classes), label)
        except DataError:
            known = ", ".join(map(spell_value, classes))
            raise QueryError(f"the model has no class {label}; it has {known}") from None

    # The model and the data.

    def predict(self, instance: Instance) -> int:
        return self.model.form.predict([instance])[0]

    @cached_property
    def predictions(self) -> "NDArray[np.int64]":
        """The class of each row of the data."""
        return self.predictions_by(NO_DEADLINE)

    def predictions_by(self, deadline: Deadline) -> "NDArray[np.int64]":
        """The `predictions`, or `OutOfTime`. The next call goes on from where this one stopped."""
        import numpy as np

        done = self.data_cache.value("predictions", lambda: np.zeros(0, np.int64))
        if self.population is None:
            return done
        for classes in self.predict_rows(self.population.part(slice(len(done), None)), deadline):
            done = np.append(done, classes)
            self.data_cache.put("predictions", done)
        return done

    def predict_rows(self, rows: "Population", deadline: Deadline) -> Iterator[Sequence[int]]:
        """The classes of these rows, batch by batch."""
        parts = batches(len(rows), len(self.space.attributes), deadline)
        if ensemble := self.backend.ensemble:
            return ensemble.predict_parts(rows, parts)
        return (self.model.form.predict(rows.part(part)) for part in parts)

    def share_data_cache(self, other: "Context") -> None:
        """The other context must have the same model, rows and assumptions."""
        object.__setattr__(self, "data_cache", other.data_cache)

    def coverage(self, formula: Formula) -> int | None:
        """How many rows of the data meet a formula; None without data."""
        return None if self.population is None else self.population.count(formula)

    def is_real(self, instance: Instance) -> bool:
        """Whether a row of the data is this instance."""
        return self.population is not None and len(self.population.numbers_of(instance)) > 0

    def with_data(self, rows: "Population") -> "Context":
        return replace(self, model=with_misfits(self.model, rows), population=rows)

    def in_dl_lite(self) -> "Context":
        """The same context, without the axioms beyond DL-Lite_R."""
        if not self.spec.ontology.has_rules:
            return self
        return replace(self, vocabulary=Vocabulary(self.spec.in_dl_lite))

    def sampled(self, size: int) -> "Context":
        """The same context with at most this many rows of its data, evenly spread."""
        data = self.population
        if data is None or len(data) <= size:
            return self
        import numpy as np

        is_sampled = np.zeros(len(data), bool)
        is_sampled[np.arange(size) * len(data) // size] = True
        return replace(self, population=data.only(is_sampled))

    def readable(self, position: int, values: ValueSet, row: Instance | None) -> ValueSet:
        """A part of these values whose ends are round. The row and the data's rows stay inside."""
        attribute = self.space.attributes[position]
        if attribute.kind != "real":
            return values
        in_data = self.population.keys[position].present if self.population else []
        kept = [row[position]] if row else []
        for edge in values.edges:
            index = bisect_left(in_data, edge)
            kept += in_data[max(0, index - 1) : index + 1]
        return with_readable_ends(attribute, values, sorted(kept))

    def cells(self, position: int) -> Cells | None:
        """The cells within which nothing tells an attribute's values apart; None if the model,
        a mapping or an assumption computes with the value itself."""
        if position not in self._cells:
            self._cells[position] = self._cut_into_cells(position)
        return self._cells[position]

    def _cut_into_cells(self, position: int) -> Cells | None:
        of_spec = distinctions_in(self._atoms_by_position.get(position, ()), position)
        of_model = self.prover().distinctions(position)
        if of_spec is None or of_model is None:
            return None
        attribute = self.space.attributes[position]
        codes = map(ValueSet.of, attribute.special.keys())
        return Cells.cut(attribute.domain, [*of_spec, *of_model, *codes])

    @cached_property
    def _atoms_by_position(self) -> dict[int, list[Formula]]:
        """Those of the mappings and the assumptions."""
        mapped = (mapping.condition for mapping in self.spec.mappings)
        formulas = tuple(condition.formula for condition in (*mapped, *self.space.assumptions))
        by_position: dict[int, list[Formula]] = defaultdict(list)
        for atom in atoms(AllOf(formulas)):
            for position in positions(atom):
                by_position[position].append(atom)
        return dict(by_position)
