"""From the files that a command names to an Explainer, a table and a row."""

import gc
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import obx
from obx.api import Setup
from obx.base.caching import cached_property
from obx.base.collector import collector_paused
from obx.base.errors import QueryError
from obx.base.options import declared_options
from obx.cli.flags import Flags
from obx.cli.output import tell
from obx.cli.tables import NamedTable

if TYPE_CHECKING:
    from obx.api.rows import TableFile

SpecFile = Annotated[Path, Argument(metavar="SPEC", help="The specification, a .obx file.")]
ModelFile = Annotated[
    Path,
    Option("--model", metavar="FILE", help="A model's file, a .rule file or an MLflow folder."),
]

# Only a question that works without proofs has a flag for them.
SETUP_FLAGS = Flags.of(Setup, *(name for name in declared_options(Setup) if name != "proofs"))


@dataclass(frozen=True)
class InputFiles:
    spec_file: Path
    model: Path
    data: NamedTable | None
    setup: Setup
    reference: NamedTable | None = None

    @cached_property
    def spec(self) -> "obx.Spec":
        spec = self.setup.load_spec(self.spec_file)
        for warning in spec.warnings:
            tell(f"warning: {warning}")
        return spec

    @cached_property
    def table(self) -> "TableFile":
        if self.data is None:
            raise QueryError("give a table with --data")
        return self.data.read(self.setup)

    def explainer(self, with_data: bool) -> "obx.Explainer":
        setup, data = self.setup, None
        if with_data and self.reference:
            data = self.reference.read(setup)
        elif with_data and self.data:
            data = self.table
        with collector_paused():
            explainer = obx.Explainer(
                self.model, self.spec, data, proofs=setup.proofs, **setup.model_keywords
            )
            # The model and its library stay to the end, so the collector need never look at them.
            gc.freeze()
        return explainer

    def row(
        self, explainer: "obx.Explainer", instance: str | None = None, row: int | None = None
    ) -> Mapping[str, Any]:
        """The `instance` that is written out, or the table's `row` with this number."""
        from obx.api.rows import row_from_text, row_of_table

        if instance is not None and row is None:
            return row_from_text(explainer, instance)
        if row is not None and instance is None:
            return row_of_table(explainer, self.table, row)
        raise QueryError("give either --instance, or --data with --row")
