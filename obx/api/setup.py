"""From what users hand over to a checked `Context`."""

import warnings
from collections.abc import Iterator
from os import PathLike
from typing import TYPE_CHECKING, Any

from obx.base.errors import DataError, SpecError
from obx.base.files import StrPath
from obx.explain.consistency import require_consistent
from obx.explain.context import Context
from obx.models.loading import import_model, infer_space, load_model
from obx.models.options import ModelOptions
from obx.space.attributes import Instance
from obx.space.space import Space
from obx.spec.loading import load_spec
from obx.spec.spec import Spec
from obx.spec.vocabulary import Vocabulary
from obx.tables.sources import Source, read_instances

if TYPE_CHECKING:
    from obx.space.population import Population


def context_of(
    model: Any,
    spec: Spec | StrPath | None,
    data: "Source | None",
    options: ModelOptions,
    trust_pickle: bool,
) -> Context:
    if not isinstance(spec, Spec | str | PathLike | None):
        hint = "pass a table as data=" if hasattr(spec, "columns") else "the model comes first"
        raise SpecError(f"a specification is a Spec or a path, not {type(spec).__name__}; {hint}")
    loaded = load_model(model, trust_pickle=trust_pickle)
    if spec is None:
        if not hasattr(data, "columns"):
            raise SpecError("give a specification, or a DataFrame as data= to take one from")
        spec = Spec("data", infer_space(loaded, data, options.columns))
    elif not isinstance(spec, Spec):
        spec = load_spec(spec)
    require_consistent(spec)
    imported = import_model(loaded, spec.space, data=data, **vars(options))
    for message in imported.warnings:
        warnings.warn(message, stacklevel=3)
    population = None if data is None else population_of(imported.space, data)
    context = Context(imported, Vocabulary(spec), population)
    context.prepare()
    return context


def population_of(space: Space, data: Source) -> "Population":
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
