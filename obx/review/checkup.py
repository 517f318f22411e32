"""`obx.check`: everything that is wrong or doubtful, at once."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from obx.backends.choice import with_misfits
from obx.base.deadline import Deadline, Undecided
from obx.base.errors import DataError, ModelError, ObxError, SpecError
from obx.base.files import StrPath
from obx.context.consistency import FALLING_BACK, contradiction_by_rules, refuse_if_inconsistent
from obx.context.context import Context
from obx.context.filling import filling_caveats
from obx.context.setup import Setup
from obx.context.sources import Sources
from obx.models.loading import import_model, load_model
from obx.results.base import BaseResult, Outcome, frozen_result
from obx.results.blocks import Block, Heading, Item, Items
from obx.results.phrases import counted
from obx.review.checks import Remark, about_mappings, about_model, about_other_codes, about_table
from obx.review.omissions import about_ontology
from obx.review.reason_checks import about_reason_lines
from obx.space.attributes import Category
from obx.space.space import Space
from obx.spec.loading import load_spec
from obx.spec.reason_lines import lines_by_class
from obx.spec.spec import Spec
from obx.spec.vocabulary import Vocabulary
from obx.tables.foreign import require_rows
from obx.tables.sources import TableSource
from obx.tables.spelt_gaps import with_plain_gaps

if TYPE_CHECKING:
    from obx.space.population import Population


_SEVERITIES = "error", "warning", "note"


@frozen_result
class Checkup(BaseResult):
    """Each remark has a `severity` (error, warning or note), `kind`, `message` and `place`."""

    ok: bool
    finished: bool
    remarks: tuple[Remark, ...]

    def _outcome(self) -> Outcome:
        if not self.ok:
            return "refuted"
        return "answered" if self.finished else "unknown"

    def _blocks(self) -> Iterable[Block]:
        if self.remarks:
            lines = (str(remark).split("\n") for remark in self.remarks)
            yield Items(tuple(Item(first, tuple(rest)) for first, *rest in lines))
        counts = Counter(remark.severity for remark in self.remarks)
        tally = f"{counted(counts['error'], 'error')}, {counted(counts['warning'], 'warning')}"
        passed = "The specification is consistent" if self.finished else "Unfinished"
        yield Heading(f"{passed if self.ok else 'Failed'}: {tally}.")


def check(
    spec: Spec | StrPath,
    model: Any = None,
    data: "TableSource | None" = None,
    *,
    classes: Sequence[Category] | None = None,
    trust_pickle: bool = False,
    timeout: float | None = 60,
    columns: Sequence[str] | None = None,
    category_codes: bool = False,
    cuts: Sequence[float] | None = None,
    threshold: float | None = None,
    **loading: Any,
) -> Checkup:
    """Check a specification, and how it fits a model and a table; `loading` is for `load_spec`.

    What is wrong in them is reported; only a file that cannot be read at all raises.
    """
    deadline = Deadline(timeout)
    require_rows(data)
    setup = Setup(
        classes=classes,
        threshold=threshold,
        columns=columns,
        category_codes=category_codes,
        cuts=cuts,
    )
    loaded = None if model is None else load_model(model, trust_pickle=trust_pickle)
    setup = setup.with_columns_described(model, loaded)
    try:
        read = spec if isinstance(spec, Spec) else load_spec(spec, **loading)
        if loaded is not None:
            read = Sources(setup, loaded, None, data).fitted(read)
    except ModelError as error:
        return _checkup_of(_errors("model", error))
    except SpecError as error:
        return _checkup_of(_errors("invalid", error))
    # A model's own space also knows the values that it was trained on.
    space = read.space

    def of_model() -> Iterator[Remark]:
        nonlocal space
        imported = import_model(
            loaded, read.space, data=with_plain_gaps(space, data), **vars(setup.model_options())
        )
        space = imported.space
        rows = _valid_rows(space, data)
        yield from about_model(read, with_misfits(imported, rows))
        yield from (Remark("warning", "model", own.message) for own in filling_caveats(read, rows))
        yield from about_other_codes(space, rows)
        if lines := lines_by_class(read.reason_lines, imported.classes):
            context = Context(imported, Vocabulary(read), rows, setup, lines)
            yield from about_reason_lines(context, deadline)

    remarks = list(_reported("inconsistent", lambda: _about_spec(read, deadline)))
    if loaded is not None:
        remarks += _reported("model", of_model)
    if data is not None:
        remarks += _reported("table", lambda: about_table(space, data))
    return _checkup_of(remarks)


def _checkup_of(remarks: Iterable[Remark]) -> Checkup:
    ranked = sorted(remarks, key=lambda remark: _SEVERITIES.index(remark.severity))
    unsettled = next((remark.message for remark in ranked if remark.kind == "unfinished"), None)
    return Checkup(
        ok=all(remark.severity != "error" for remark in ranked),
        finished=unsettled is None,
        remarks=tuple(ranked),
        unsettled=unsettled,
    )


def _about_spec(spec: Spec, deadline: Deadline) -> Iterator[Remark]:
    yield from (Remark("warning", "wording", own.message, own.place) for own in spec.warnings)
    yield from about_ontology(spec)
    if spec.imported:
        from obx.review.standard_mappings import about_standard_mappings

        yield from about_standard_mappings(spec.imported)
    refuse_if_inconsistent(spec, deadline)
    if contradiction := contradiction_by_rules(spec, deadline):
        yield Remark("warning", "inconsistent", f"{contradiction.error()}\n{FALLING_BACK}")
    if spec.space.sets and spec.columns is None:
        message = (
            "a set's codes are those that a model has columns for; give one, to check its terms"
        )
        yield Remark("note", "codes", message)
    else:
        yield from about_mappings(spec, deadline)


def _valid_rows(space: Space, data: "TableSource | None") -> "Population | None":
    """What is wrong with the table is reported on its own."""
    if data is None:
        return None
    from obx.context.table_rows import read_table_rows

    with warnings.catch_warnings(action="ignore"), suppress(DataError):
        return read_table_rows(space, data).valid
    return None


def _errors(kind: str, error: ObxError) -> Iterator[Remark]:
    return (Remark("error", kind, problem.message, problem.place) for problem in error.problems)


def _reported(kind: str, remarks: Callable[[], Iterable[Remark]]) -> Iterator[Remark]:
    try:
        yield from remarks()
    except (SpecError, ModelError, DataError) as error:
        yield from _errors(kind, error)
    except Undecided as undecided:
        yield Remark("warning", "unfinished", f"the check is unfinished: {undecided}")
