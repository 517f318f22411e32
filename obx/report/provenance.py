"""What a report was made from."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from obx.context.context import Context
from obx.context.hashes import DATABASE, REFERENCE, input_hashes
from obx.context.inputs import Inputs
from obx.tables.sources import TableFile, TableSource

# What is hashed of an input that is no file.
_CONTENTS = {REFERENCE: "its valid rows", DATABASE: "what the mappings look up in it"}


class NamedInput(NamedTuple):
    """`hashed` is a file's name, or else says what the hash was taken of."""

    role: str
    hashed: str
    sha256: str


def named_inputs(
    inputs: Inputs, context: Context, table: TableSource, on_table: Context
) -> Iterator[NamedInput]:
    """Files are named without their folders, since a report is passed on."""
    hashes = input_hashes(inputs, context)
    if "model" not in hashes:
        yield NamedInput("model", "obx's copy of it", context.model.digest)
    if "specification" not in hashes:
        yield NamedInput("specification", "its content", context.spec.digest)
        yield NamedInput("ontology", "its axioms and labels", context.spec.ontology.digest)
    for role, own in hashes.items():
        hashed = Path(own["path"]).name if "path" in own else _CONTENTS[role]
        yield NamedInput(role, hashed, own["sha256"])

    file = TableFile(table) if isinstance(table, str | PathLike) else table
    if isinstance(file, TableFile) and not file.is_of_a_database:
        path, sha256 = file.fingerprint()
        yield NamedInput("table", Path(path).name, sha256)
    elif on_table.population:
        yield NamedInput("table", "its valid rows", on_table.population.digest())
