"""The model and the data, as read over some attributes.

Reading them is the slow part of making an Explainer, and mappings play no part in it. So one
`Inputs` serves every specification that it `fits`.
"""

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from obx.backends.choice import with_misfits
from obx.base.errors import QueryError
from obx.context.confirming import confirm
from obx.context.context import Context
from obx.context.filling import filling_caveats
from obx.context.sources import Sources
from obx.models.loading import import_model
from obx.models.model import Model
from obx.space.formulas import Formula, all_of
from obx.space.space import Space
from obx.spec.reason_lines import lines_by_class
from obx.spec.spec import Spec
from obx.spec.vocabulary import Vocabulary
from obx.tables.sources import snapshot
from obx.tables.spelt_gaps import with_plain_gaps

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from obx.context.table_rows import TableRows
    from obx.models.opaque_inputs import InputLayout
    from obx.space.population import Population


@dataclass(frozen=True, eq=False)
class Inputs:
    """`declared` is the space that they were read over. A model that is not copied is called on
    frames with this `layout`."""

    sources: Sources
    declared: Space
    model: Model
    rows: "TableRows | None" = None
    layout: "InputLayout | None" = None

    @staticmethod
    def read(sources: Sources, space: Space) -> "Inputs":
        read = _read_opaque if sources.is_opaque else _read_copy
        inputs = read(replace(sources, data=with_plain_gaps(space, sources.data)), space)
        inputs = replace(inputs, sources=sources)
        if inputs.rows and inputs.rows.first_error:
            message = (
                f"{inputs.rows.invalid:,} invalid row(s) of the data count in no coverage; "
                f"row {inputs.rows.first_invalid}: {inputs.rows.first_error.problems[0]}"
            )
            warnings.warn(message, stacklevel=3)
        for message in inputs.model.warnings:
            warnings.warn(message, stacklevel=3)
        return inputs

    def with_snapshot(self) -> "Inputs":
        """The same, with a copy of the data for reading it over other attributes later."""
        return replace(self, sources=replace(self.sources, data=snapshot(self.sources.data)))

    def fits(self, space: Space) -> bool:
        """Whether the space has the same attributes, and admits no row that was left out."""
        if _declarations(space) != _declarations(self.declared):
            return False
        has_every_row = self.rows is None or not self.rows.invalid
        return has_every_row or _assumed(self.declared) <= _assumed(space)

    def context(self, spec: Spec, earlier: Context | None = None) -> Context:
        """The context of a specification that these inputs fit. If an `earlier` one of theirs makes
        the same assumptions, the two share their rows, and the work done on those."""
        space = replace(
            self.model.space, assumptions=spec.space.assumptions, defined=spec.space.defined
        )
        alike = earlier if earlier and _assumed(earlier.space) == _assumed(space) else None
        rows = alike.population if alike else self._rows_within(space)
        model = with_misfits(replace(self.model, space=space), rows)
        model = replace(model, caveats=(*model.caveats, *filling_caveats(spec, rows)))
        setup = replace(self.sources.setup, **spec.options)
        reason_lines = lines_by_class(spec.reason_lines, model.classes)
        context = Context(model, Vocabulary(spec), rows, setup, reason_lines)
        if alike:
            context.share_data_cache(alike)
        context.prepare()
        return context

    def under(self, spec: Spec, earlier: Context) -> tuple["Inputs", Context]:
        """The inputs and the context of another specification. They are read again only if need
        be, and then from memory."""
        if self.fits(spec.space):
            return self, self.context(spec, earlier)
        # The estimator is copied again, and may have been refitted in the meantime.
        confirm(earlier, self.model.probes)
        inputs = Inputs.read(replace(self.sources, setup=earlier.setup).as_given(), spec.space)
        return inputs, inputs.context(spec)

    def row_numbers(self, context: Context) -> "NDArray[np.int64]":
        """The number in the table of each row of a context's data."""
        assert self.rows is not None
        return self.rows.numbers[self.rows.valid.meets(all_of(_assumed(context.space)))]

    def _rows_within(self, space: Space) -> "Population | None":
        if self.rows is None:
            return None
        rows = self.rows.valid
        is_possible = rows.meets(all_of(_assumed(space) - _assumed(self.declared)))
        if is_possible.all():
            return rows
        kept = rows.only(is_possible)
        if self.sources.is_opaque and not kept:
            raise QueryError("proofs=False needs data= with a row that meets the assumptions")
        message = f"{len(rows) - len(kept):,} row(s) of the data break a new assumption"
        warnings.warn(f"{message}, and count in no coverage", stacklevel=4)
        return kept


def _read_copy(sources: Sources, space: Space) -> Inputs:
    options = vars(sources.setup.model_options())
    model = import_model(sources.loaded, space, data=sources.data, **options)
    if sources.data is None or sources.is_stand_in:
        return Inputs(sources, space, model)
    from obx.context.table_rows import read_table_rows

    return Inputs(sources, space, model, read_table_rows(model.space, sources.data))


def _read_opaque(sources: Sources, space: Space) -> Inputs:
    from obx.context.table_rows import read_table_rows
    from obx.models.opaque import observed_layout, opaque_model

    if sources.data is None:
        raise QueryError("proofs=False needs data=: reasons are measured on its valid rows")
    rows = read_table_rows(space, sources.data)
    if not rows.valid:
        cause = rows.first_error or "it is empty"
        raise QueryError(f"proofs=False needs data= with a valid row, but {cause}")
    options = sources.setup.model_options()
    layout = observed_layout(sources.loaded, space, options, sources.data, list(rows.valid))
    model = opaque_model(sources.loaded, space, options, layout)
    return Inputs(sources, space, model, rows, layout)


def _declarations(space: Space) -> list[tuple[object, ...]]:
    """All that decides how the attributes are read. Equality alone would take 1 for true."""
    of_attributes = [
        (repr(a), a.label, a.trained, a.known_gap, a.needs_exact_text, a.coded and a.coded.content)
        for a in space.attributes
    ]
    return [*of_attributes, *((own.label, own.codes.all, own.filling) for own in space.sets)]


def _assumed(space: Space) -> set[Formula]:
    return {assumption.formula for assumption in space.assumptions}
