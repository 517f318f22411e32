"""`obx.check`: everything that is wrong or doubtful, at once."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from obx.api.setup import population_of
from obx.api.views import Presentable
from obx.backends.choice import with_misfits
from obx.base.deadline import Deadline, Undecided
from obx.base.errors import DataError, ModelError, SpecError
from obx.base.files import StrPath
from obx.explain.consistency import FALLING_BACK, clash_by_rules, refuse_if_inconsistent
from obx.explain.records import FORMAT
from obx.models.loading import import_model, load_model
from obx.models.options import ModelOptions
from obx.results.blocks import Block, Heading, Item, Items
from obx.results.phrases import counted
from obx.review.checks import Remark, about_mappings, about_model, about_table
from obx.review.omissions import about_ontology
from obx.space.attributes import Category
from obx.space.space import Space
from obx.spec.loading import load_spec
from obx.spec.spec import Spec
from obx.tables.foreign import require_rows
from obx.tables.sources import TableSource

if TYPE_CHECKING:
    from obx.space.population import Population


@dataclass(frozen=True, repr=False, eq=False)
class Checkup(Presentable):
    """Each remark has a `severity` (error, warning or note), `kind`, `message` and `place`."""

    remarks: tuple[Remark, ...]

    @property
    def ok(self) -> bool:
        return not self._count("error")

    @property
    def finished(self) -> bool:
        return all(remark.kind != "unfinished" for remark in self.remarks)

    def to_dict(self) -> dict[str, Any]:
        remarks = [
            {**vars(remark), "place": remark.place and vars(remark.place)}
            for remark in self.remarks
        ]
        return {"format": FORMAT, "ok": self.ok, "finished": self.finished, "remarks": remarks}

    def _count(self, severity: str) -> int:
        return sum(remark.severity == severity for remark in self.remarks)

    def _blocks(self) -> Iterable[Block]:
        if self.remarks:
            lines = (str(remark).split("\n") for remark in self.remarks)
            yield Items(tuple(Item(first, tuple(rest)) for first, *rest in lines))
        tally = ", ".join(counted(self._count(s), s) for s in ("error", "warning"))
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
    loaded = None if model is None else load_model(model, trust_pickle=trust_pickle)
    try:
        read = spec if isinstance(spec, Spec) else load_spec(spec, **loading)
    except SpecError as error:
        return Checkup(
            tuple(Remark("error", "invalid", p.message, p.place) for p in error.problems)
        )

    def of_spec() -> Iterator[Remark]:
        yield from (Remark("warning", "wording", p.message, p.place) for p in read.warnings)
        yield from about_ontology(read)
        refuse_if_inconsistent(read, deadline)
        if clash := clash_by_rules(read, deadline):
            yield Remark("warning", "inconsistent", f"{clash}\n{FALLING_BACK}")
        yield from about_mappings(read, deadline)

    space = read.space

    def of_model() -> Iterator[Remark]:
        nonlocal space
        options = ModelOptions(classes, threshold, columns, category_codes, cuts)
        imported = import_model(loaded, read.space, data=data, **vars(options))
        space = imported.space
        return about_model(read, with_misfits(imported, _valid_rows(space, data)))

    remarks = list(_reported("inconsistent", of_spec))
    if loaded is not None:
        remarks += _reported("model", of_model)
    if data is not None:
        remarks += _reported("table", lambda: about_table(space, data))
    order = ("error", "warning", "note")
    return Checkup(tuple(sorted(remarks, key=lambda remark: order.index(remark.severity))))


def _valid_rows(space: Space, data: "TableSource | None") -> "Population | None":
    """What is wrong with the table is reported on its own."""
    if data is None:
        return None
    with warnings.catch_warnings(action="ignore"), suppress(DataError):
        return population_of(space, data)
    return None


def _reported(kind: str, remarks: Callable[[], Iterable[Remark]]) -> Iterator[Remark]:
    try:
        yield from remarks()
    except (SpecError, ModelError, DataError) as error:
        yield from (Remark("error", kind, p.message, p.place) for p in error.problems)
    except Undecided as undecided:
        yield Remark("warning", "unfinished", f"the check is unfinished: {undecided}")
