"""From the shared options to an Explainer and a row."""

import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, signature
from itertools import islice
from typing import TYPE_CHECKING, Any

import obx
from obx.base.caching import cached_property
from obx.base.errors import DataError, QueryError
from obx.cli import options
from obx.cli.output import tell

if TYPE_CHECKING:
    from obx.tables.sources import TableFile


@dataclass(frozen=True)
class Inputs:
    """The options of every command that questions a model; see `with_inputs`."""

    spec_file: options.SpecFile
    model: options.ModelFile
    data: options.DataFile = None
    encoding: options.Encoding = options.ENCODING
    classes: options.Classes = None
    threshold: options.Threshold = None
    trust_pickle: options.TrustPickle = False
    language: options.Language = "en"
    ignore_missing_imports: options.IgnoreMissingImports = False
    columns: options.Columns = None
    category_codes: options.CategoryCodes = False

    @cached_property
    def spec(self) -> "obx.Spec":
        spec = obx.load_spec(
            self.spec_file,
            language=self.language,
            ignore_missing_imports=self.ignore_missing_imports,
        )
        for warning in spec.warnings:
            tell(f"warning: {warning}")
        return spec

    @property
    def table(self) -> "TableFile":
        from obx.tables.sources import TableFile

        if self.data is None:
            raise QueryError("give a table with --data")
        return TableFile(self.data, self.encoding)

    def explainer(self, with_data: bool = True) -> "obx.Explainer":
        return obx.Explainer(
            self.model,
            self.spec,
            self.table if self.data and with_data else None,
            classes=names(self.classes) or None,
            threshold=self.threshold,
            trust_pickle=self.trust_pickle,
            columns=names(self.columns) or None,
            category_codes=self.category_codes,
        )

    def row(
        self, explainer: "obx.Explainer", instance: str | None, number: int | None
    ) -> Mapping[str, Any]:
        from obx.tables.rows import parse_row, read_instance
        from obx.tables.sources import read_instances

        space = explainer._context.space
        if (instance is None) == (number is None):
            raise QueryError("give either --instance, or --data with --row")
        if instance is not None:
            return space.values(read_instance(space, parse_row(instance)))
        for _, row in islice(read_instances(space, self.table), number, None):
            if isinstance(row, DataError):
                raise DataError(*(f"{self.data}, row {number}: {p}" for p in row.problems))
            return space.values(row)
        raise DataError(f"{self.data} has no row {number}; rows count from 0")


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Inputs` in the place of a command's first parameter."""
    shared = list(signature(Inputs).parameters.values())
    _, *own = signature(command).parameters.values()

    @wraps(command)
    def spread(**given: Any) -> None:
        command(Inputs(**{field.name: given.pop(field.name) for field in shared}), **given)

    parameters = [p.replace(kind=Parameter.KEYWORD_ONLY) for p in (*shared[:3], *own, *shared[3:])]
    spread.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


def names(listed: list[str] | None) -> list[str]:
    """Names between commas, from each use of an option; one with a comma goes in double quotes."""
    lines = csv.reader("\n".join(listed or ()).splitlines(), skipinitialspace=True)
    return [name.strip().strip("`") for line in lines for name in line if name.strip()]
