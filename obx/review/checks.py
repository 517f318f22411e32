"""What is doubtful in a specification that is valid, and how well it fits a model and a table."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from obx.base.deadline import Deadline
from obx.base.errors import DataError, Place, Problem, did_you_mean
from obx.models.model import Model
from obx.ontology.terms import LOCAL, Term, local_name, signature
from obx.prove.instances import InstanceSolver
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions
from obx.space.space import Space
from obx.space.spelling import spell_name
from obx.spec.spec import Spec
from obx.spec.vocabulary import Vocabulary
from obx.tables.sources import TableSource, read_instances

_MOST_ROWS = 10
_MOST_NAMES = 8


@dataclass(frozen=True)
class Remark:
    severity: Literal["error", "warning", "note"]
    kind: str
    message: str
    place: Place | None = None

    def __str__(self) -> str:
        return str(Problem(f"{self.severity}: {self.message}", self.place))


def about_mappings(spec: Spec, deadline: Deadline) -> Iterator[Remark]:
    instances, vocabulary = InstanceSolver(spec.space), Vocabulary(spec)
    witnesses = []
    for mapping in spec.mappings:
        condition = mapping.condition
        if witness := instances.find([condition.formula], deadline):
            witnesses.append(witness)
        else:
            message = f"no instance meets “{condition.text}”, so this mapping never fires"
            yield Remark("warning", "never_fires", message, condition.place)

    yield from _unreached(spec, vocabulary)

    by_formula: dict[Formula, list[Term]] = defaultdict(list)
    for term in vocabulary.terms("basic"):
        by_formula[vocabulary.formula(term)].append(term)
    always, varying = [], []
    for formula, terms in by_formula.items():
        if not instances.exists([-instances.literal(formula)], deadline):
            always += terms
        elif instances.exists([instances.literal(formula)], deadline):
            varying.append(formula)
    if always:
        message = f"every instance has {_names(spec, always)}, which therefore explains nothing"
        yield Remark("warning", "always_true", message)
    for group in _equivalent(varying, instances, witnesses[:64], deadline):
        terms = [term for formula in group for term in by_formula[formula]]
        if len(terms) > 1:
            # A head and the terms above it that nothing else reaches coincide quite innocently.
            is_mapped_twice = len(set(terms).intersection(spec.heads)) > 1
            message = f"the same instances have each of {_names(spec, terms)}"
            yield Remark("warning" if is_mapped_twice else "note", "equivalent", message)


def about_model(spec: Spec, model: Model) -> Iterator[Remark]:
    yield from (Remark("warning", "model", caveat.message) for caveat in model.caveats)
    yield from (Remark("warning", "unseen", message) for message in model.warnings)
    if model.columns:
        feeds = ", ".join(f"{index}: {spell_name(n)}" for index, n in enumerate(model.columns))
        yield Remark("note", "columns", f"the model's columns get these attributes: {feeds}")
    mentioned = set().union(*(positions(mapping.condition.formula) for mapping in spec.mappings))
    for position in sorted(model.form.used - mentioned):
        name = spell_name(spec.space.attributes[position].name)
        message = f"the model uses {name} and no term mentions it, so it can only be a condition"
        yield Remark("warning", "unmentioned", message)


def about_table(space: Space, table: TableSource) -> Iterator[Remark]:
    invalid = 0
    for number, (_, row) in enumerate(read_instances(space, table)):
        if isinstance(row, DataError):
            invalid += 1
            if invalid <= _MOST_ROWS:
                yield Remark("error", "row", f"row {number}: {'; '.join(map(str, row.problems))}")
    if invalid > _MOST_ROWS:
        yield Remark("error", "row", f"and more: {invalid:,} rows in all are invalid")


def _unreached(spec: Spec, vocabulary: Vocabulary) -> Iterator[Remark]:
    """A misspelt head quietly makes a new class, and leaves the declared one without a mapping."""
    reached = {iri for term in vocabulary.terms() for iri in signature(term)}
    own = {iri for iri in spec.ontology.classes if iri.startswith(LOCAL)}
    unreached, names = sorted(own - reached), sorted(map(local_name, own & reached))
    for name in map(local_name, unreached[:_MOST_NAMES]):
        message = f"no mapping leads to the class {name}{did_you_mean(name, names)}"
        yield Remark("warning", "unreached", message)
    if len(unreached) > _MOST_NAMES:
        message = f"and more: no mapping leads to {len(unreached):,} classes in all"
        yield Remark("warning", "unreached", message)


def _equivalent(
    formulas: list[Formula],
    instances: InstanceSolver,
    witnesses: list[Instance],
    deadline: Deadline,
) -> Iterator[list[Formula]]:
    """Split the formulas by instances that tell them apart, until none does."""
    alike: dict[tuple[bool, ...], list[Formula]] = defaultdict(list)
    for formula in formulas:
        alike[tuple(holds(formula, witness) for witness in witnesses)].append(formula)
    pending = list(alike.values())[::-1]
    while pending:
        group = pending.pop()
        literals = list(map(instances.literal, group))
        disagree = [instances.any_of(literals), instances.any_of([-each for each in literals])]
        if witness := instances.solve(disagree, deadline):
            pending += ([f for f in group if holds(f, witness) == side] for side in (False, True))
        else:
            yield group


def _names(spec: Spec, terms: list[Term]) -> str:
    more = f" and {len(terms) - _MOST_NAMES:,} more" if len(terms) > _MOST_NAMES else ""
    return ", ".join(map(spec.ontology.spell, terms[:_MOST_NAMES])) + more
