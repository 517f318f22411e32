"""What is doubtful in a specification that is valid, and how well it fits a model and a table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

from obx.base.deadline import Deadline
from obx.base.errors import DataError, Place, Problem, did_you_mean
from obx.models.model import Model
from obx.ontology.terms import LOCAL, Term, absent_class, local_name, signature
from obx.prove.instances import InstanceSolver
from obx.space.conditions import shortened
from obx.space.formulas import AnyOf, Formula, Within, holds, positions
from obx.space.space import Space
from obx.space.spelling import spell_name
from obx.spec.spec import Spec
from obx.spec.vocabulary import Vocabulary
from obx.tables.sources import TableSource, read_instances

if TYPE_CHECKING:
    from obx.space.population import Population

_MOST_ROWS = 10
_MOST_NAMES = 8
_MOST_INNOCENT_NAMED = 30
_LONGEST_FEEDS = 2000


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
    for mapping in spec.mappings:
        condition = mapping.condition
        if mapping.is_by_hand and not instances.exists(
            [instances.literal(condition.formula)], deadline
        ):
            message = f"no instance meets “{condition.text}”, so this mapping never fires"
            yield Remark("warning", "never_fires", message, condition.place)

    yield from _unreached(spec, vocabulary)

    by_formula: dict[Formula, list[Term]] = defaultdict(list)
    for term in filter(partial(_is_mapped_by_hand, vocabulary), vocabulary.terms("basic")):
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
    groups = _equivalent(varying, instances, deadline)
    alike = ([term for formula in group for term in by_formula[formula]] for group in groups)
    yield from _about_equivalents(spec, (terms for terms in alike if len(terms) > 1))


def _about_equivalents(spec: Spec, groups: Iterable[list[Term]]) -> Iterator[Remark]:
    """A head and the terms above it that nothing else reaches coincide quite innocently. A large
    ontology has hundreds of such groups, so only the first are named."""
    heads, innocent = set(spec.heads), 0
    for terms in groups:
        message = f"the same instances have each of {_names(spec, terms)}"
        if len(heads.intersection(terms)) > 1:
            yield Remark("warning", "equivalent", message)
            continue
        innocent += 1
        if innocent <= _MOST_INNOCENT_NAMED:
            yield Remark("note", "equivalent", message)
    if innocent > _MOST_INNOCENT_NAMED:
        message = f"and likewise in {innocent - _MOST_INNOCENT_NAMED:,} more groups of terms"
        yield Remark("note", "equivalent", message)


def about_model(spec: Spec, model: Model) -> Iterator[Remark]:
    yield from (Remark("warning", "model", caveat.message) for caveat in model.caveats)
    yield from (Remark("warning", "unseen", message) for message in model.warnings)
    if model.columns:
        feeds = ", ".join(f"{index}: {spell_name(n)}" for index, n in enumerate(model.columns))
        feeds = shortened(feeds, _LONGEST_FEEDS)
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


def about_other_codes(space: Space, rows: "Population | None") -> Iterator[Remark]:
    for code_set in space.sets if rows else ():
        assert rows is not None
        if count := rows.count(code_set.lists_others(range(len(code_set.codes)))):
            message = (
                f"{count:,} of {len(rows):,} rows list codes of {code_set.title} beside the "
                f"{len(code_set.flags):,} that the model has columns for; those give no term"
            )
            yield Remark("note", "codes", message)


def _is_mapped_by_hand(vocabulary: Vocabulary, term: Term) -> bool:
    """The user cannot mend the terms that a coded attribute gives, nor their absences. Those of
    standard mappings serve other programs too."""
    if absent_class(term):
        return False
    mappings = [source.mapping for source in vocabulary.sources(term)]
    return not mappings or any(not mapping or mapping.is_by_hand for mapping in mappings)


def _unreached(spec: Spec, vocabulary: Vocabulary) -> Iterator[Remark]:
    """A misspelt head quietly makes a new class, and leaves the declared one without a mapping."""
    reached = {iri for term in vocabulary.terms() for iri in signature(term)}
    own = {iri for iri in spec.ontology.classes if iri.startswith(LOCAL)}
    reached.update(code.iri for code_set in spec.space.sets for code in code_set.codes.all)
    reached.update(code.iri for a in spec.space.plain if a.coded for code in a.coded.codes.all)
    unreached, names = sorted(own - reached), sorted(map(local_name, own & reached))
    for name in map(local_name, unreached[:_MOST_NAMES]):
        message = f"no mapping leads to the class {name}{did_you_mean(name, names)}"
        yield Remark("warning", "unreached", message)
    if len(unreached) > _MOST_NAMES:
        message = f"and more: no mapping leads to {len(unreached):,} classes in all"
        yield Remark("warning", "unreached", message)


def _equivalent(
    formulas: list[Formula], instances: InstanceSolver, deadline: Deadline
) -> Iterator[list[Formula]]:
    """Split the formulas by instances that tell them apart, until none does."""
    pending = _possibly_equivalent(formulas, instances.space)[::-1]
    while pending:
        group = pending.pop()
        literals = list(map(instances.literal, group))
        disagree = [instances.any_of(literals), instances.any_of([-each for each in literals])]
        if len(group) > 1 and (witness := instances.solve(disagree, deadline)):
            pending += ([f for f in group if holds(f, witness) == side] for side in (False, True))
        else:
            yield group


def _possibly_equivalent(formulas: list[Formula], space: Space) -> list[list[Formula]]:
    """Groups, between which no two formulas are equivalent. Thousands of mapped columns give terms
    that are each a choice among values of different attributes. With no assumption, two such are
    equivalent only if they have the same parts."""

    def is_a_choice(formula: Formula) -> bool:
        parts = formula.parts if isinstance(formula, AnyOf) else [formula]
        return all(isinstance(part, Within) for part in parts)

    if space.assumptions or not all(map(is_a_choice, formulas)):
        return [formulas] if formulas else []
    groups = defaultdict(list)
    for formula in formulas:
        groups[positions(formula)].append(formula)
    return list(groups.values())


def _names(spec: Spec, terms: list[Term]) -> str:
    more = f" and {len(terms) - _MOST_NAMES:,} more" if len(terms) > _MOST_NAMES else ""
    return ", ".join(map(spec.ontology.spell, terms[:_MOST_NAMES])) + more
