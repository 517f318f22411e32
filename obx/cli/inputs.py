"""From the shared options to an Explainer and a row."""

import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import wraps
from inspect import Parameter, signature
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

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
    cuts: options.Cuts = None
    logic: options.Logic = "horn"
    skos: options.Skos = False

    @cached_property
    def spec(self) -> "obx.Spec":
        spec = obx.load_spec(
            self.spec_file,
            language=self.language,
            ignore_missing_imports=self.ignore_missing_imports,
            logic=self.logic,
            skos=self.skos,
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

    def explainer(self, with_data: bool = True, proofs: bool = True) -> "obx.Explainer":
        return obx.Explainer(
            self.model,
            self.spec,
            self.table if self.data and with_data else None,
            classes=names(self.classes) or None,
            threshold=self.threshold,
            trust_pickle=self.trust_pickle,
            columns=names(self.columns) or None,
            category_codes=self.category_codes,
            proofs=proofs,
            cuts=cuts_of(self.cuts),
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


@dataclass(frozen=True)
class Rows:
    """The options of a command that takes one row or a whole table."""

    instance: options.InstanceText = None
    row: options.RowNumber = None
    id_column: options.IdColumn = None
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Write a table's results: .jsonl, .csv, .parquet.")
    ] = None
    resume: Annotated[bool, Option("--resume", help="Go on with an unfinished --output.")] = False
    jobs: options.Jobs = None
    dask: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = (
        None
    )

    def as_begun(self, inputs: Inputs) -> Inputs:
        """A run that began in DL-Lite_R goes on in it."""
        if not self.resume or not self.output or not inputs.spec.ontology.has_rules:
            return inputs
        from obx.batch.journal import began_with

        lite = replace(inputs.spec.ontology, logic="dl-lite")
        return replace(inputs, logic="dl-lite") if began_with(self.output, lite.digest) else inputs

    def are_all(self, inputs: Inputs, record: Path | None) -> bool:
        whole = self.instance is None and self.row is None and inputs.data is not None
        if not whole and (self.id_column or self.output or self.resume or self.jobs or self.dask):
            raise QueryError("--id, --output, --resume, --jobs and --dask are for a whole table")
        if whole and record:
            raise QueryError("--record is for one row")
        if self.resume and not self.output:
            raise QueryError("--resume needs the --output of the unfinished run")
        return whole


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Inputs` and `Rows` in the place of a command's first parameters."""
    declared = list(signature(command).parameters.values())
    groups = [p.annotation for p in declared if p.annotation in (Inputs, Rows)]
    shared = [p for group in groups for p in signature(group).parameters.values()]

    @wraps(command)
    def spread(**given: Any) -> None:
        made = [group(**{n: given.pop(n) for n in signature(group).parameters}) for group in groups]
        command(*made, **given)

    ordered = *shared[:3], *declared[len(groups) :], *shared[3:]
    parameters = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in ordered]
    spread.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


def names(listed: list[str] | None) -> list[str]:
    """Names between commas, from each use of an option; one with a comma goes in double quotes."""
    lines = csv.reader("\n".join(listed or ()).splitlines(), skipinitialspace=True)
    return [name.strip().strip("`") for line in lines for name in line if name.strip()]


def cuts_of(listed: list[str] | None) -> list[float] | None:
    return [number(cut, "--cuts") for cut in names(listed)] or None


def number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise QueryError(f"{option} takes numbers, not {text}") from None
