"""From what users hand over to a checked `Context`."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from obx.backends.choice import with_misfits
from obx.base.errors import DataError, QueryError, SpecError
from obx.base.files import StrPath, fingerprint
from obx.context.context import Context
from obx.explain.consistency import require_consistent
from obx.models.loading import import_model, infer_space, input_columns, load_model
from obx.models.options import ModelOptions
from obx.models.rules import RuleFile
from obx.space.attributes import Instance
from obx.space.space import Space
from obx.spec.loading import load_spec
from obx.spec.spec import Spec
from obx.spec.vocabulary import Vocabulary
from obx.tables.foreign import as_pandas, is_frame, spread_sample
from obx.tables.sources import TableSource, attribute_order, read_instances

if TYPE_CHECKING:
    from obx.space.population import Population


_NARROW = ("float32", "int8", "int16", "uint8", "uint16")


@dataclass(frozen=True)
class Origin:
    """How an Explainer was made: the fingerprint of its model's file, and the data's narrow
    dtypes."""

    model: tuple[str, str] | None
    options: ModelOptions
    trust_pickle: bool
    dtypes: dict[str, str]
    sample: Any

    @staticmethod
    def of(
        model: Any, data: Any, options: ModelOptions, trust_pickle: bool, space: Space
    ) -> "Origin":
        file = fingerprint(model) if isinstance(model, str | PathLike) else None
        sample = spread_sample(data) if is_frame(data) else None
        frame = as_pandas(sample, space)
        dtypes = {} if frame is None else {str(n): str(d) for n, d in frame.dtypes.items()}
        narrow = {n: d for n, d in dtypes.items() if d in _NARROW and n in space.positions}
        return Origin(
            file, options, trust_pickle, narrow if "float32" in narrow.values() else {}, sample
        )


def context_of(
    model: Any,
    spec: Spec | StrPath | None,
    data: "TableSource | None",
    options: ModelOptions,
    trust_pickle: bool,
    proofs: bool,
) -> Context:
    if not isinstance(spec, Spec | str | PathLike | None):
        hint = "pass a table as data=" if hasattr(spec, "columns") else "the model comes first"
        raise SpecError(f"a specification is a Spec or a path, not {type(spec).__name__}; {hint}")
    loaded = load_model(model, trust_pickle=trust_pickle)
    is_opaque = not proofs and not isinstance(loaded, RuleFile)
    if spec is None:
        if not is_frame(data) and hasattr(data, "shape"):
            names = options.columns or (None if is_opaque else input_columns(loaded))
            data = as_pandas(data, None, names)
        if not is_frame(data):
            raise SpecError("give a specification, or a DataFrame as data= to take one from")
        spec = Spec("data", _space_from(as_pandas(data, None), loaded, options, is_opaque))
    elif not isinstance(spec, Spec):
        spec = load_spec(spec)
    spec = require_consistent(spec)
    population: Population | None
    if is_opaque:
        from obx.models.opaque import opaque_model

        if data is None:
            raise QueryError("proofs=False needs data=: reasons are measured on its valid rows")
        if not (population := population_of(spec.space, data)):
            cause = next((row for _, row in read_instances(spec.space, data)), "it is empty")
            raise QueryError(f"proofs=False needs data= with a valid row, but {cause}")
        order = attribute_order(spec.space, data)
        imported = opaque_model(loaded, spec.space, options, order, data, list(population))
    else:
        imported = import_model(loaded, spec.space, data=data, **vars(options))
        population = None if data is None else population_of(imported.space, data)
    for message in imported.warnings:
        warnings.warn(message, stacklevel=3)
    context = Context(with_misfits(imported, population), Vocabulary(spec), population, proofs)
    context.prepare()
    return context


def _space_from(frame: Any, model: Any, options: ModelOptions, is_opaque: bool) -> Space:
    if not is_opaque:
        return infer_space(model, frame, options.columns)
    from obx.models.opaque_inputs import opaque_space

    return opaque_space(model, frame, options.columns)


def population_of(space: Space, data: TableSource) -> "Population":
    """The valid rows of a table; the others are no instances, and count for nothing."""
    from obx.space.population import Population

    invalid: list[str] = []

    def valid() -> Iterator[Instance]:
        for number, (_, instance) in enumerate(read_instances(space, data)):
            if not isinstance(instance, DataError):
                yield instance
            else:
                invalid.append("" if invalid else f"row {number}: {instance.problems[0]}")

    population = Population(valid(), len(space.attributes))
    if invalid:
        message = f"{len(invalid):,} invalid row(s) of the data count in no coverage; {invalid[0]}"
        warnings.warn(message, stacklevel=4)
    return population
