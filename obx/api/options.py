"""The arguments that several questions share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from obx.base.files import StrPath
from obx.base.options import Option, SuppliedBy

if TYPE_CHECKING:
    from obx.tables.rows import Row
    from obx.tables.sources import TableSource

TIMEOUT = 10
LONG_TIMEOUT = 60

# One attribute's name, or several.
Names: TypeAlias = str | Iterable[str] | None

OneRow: TypeAlias = Annotated["Row", SuppliedBy("row")]
OptionalRow: TypeAlias = Annotated["Row | None", SuppliedBy("row")]
RequiredTable: TypeAlias = Annotated["TableSource", SuppliedBy("table")]
OptionalTable: TypeAlias = Annotated["TableSource | None", SuppliedBy("table")]
Progress: TypeAlias = Annotated[bool, SuppliedBy("progress")]

Timeout: TypeAlias = Annotated[float | None, Option("The time limit.", "SECONDS", least=0)]
RowTimeout: TypeAlias = Annotated[
    float | None, Option("The time limit for each row.", "SECONDS", least=0)
]
Terms: TypeAlias = Annotated[
    Literal["qualified", "basic"], Option("Whether to use terms like “r some C”.")
]
Exclude: TypeAlias = Annotated[
    Names, Option("Attributes or terms to keep out.", "A,B", syntax="names")
]
Conditions: TypeAlias = Annotated[bool, Option("Add raw conditions where terms fall short.")]
Frozen: TypeAlias = Annotated[
    Names, Option("Attributes or terms that stay.", "A,B", syntax="names")
]
Rising: TypeAlias = Annotated[Names, Option("Attributes that only rise.", "A,B", syntax="names")]
Falling: TypeAlias = Annotated[Names, Option("Attributes that only fall.", "A,B", syntax="names")]
Realistic: TypeAlias = Annotated[
    bool, Option("Keep plans to the data's ranges, and to categories that meet there.")
]
By: TypeAlias = Annotated[
    Names, Option("Attributes, terms or columns to count a table by.", "A,B", syntax="names")
]
ReasonMethod: TypeAlias = Annotated[
    Literal["rule", "effect"], Option("Reasons as a short rule, or by their effect on the score.")
]
Records: TypeAlias = Annotated[
    StrPath | None, Option("Write a record of each answer there.", "FOLDER", syntax="path")
]
Where: TypeAlias = Annotated[str | None, Option("Only instances that meet this.", "QUERY")]
Jobs: TypeAlias = Annotated[
    int | None, Option("Worker processes; -1 for every core.", "N", flag="--jobs")
]
Dask: TypeAlias = Annotated[object, Option("Run on this Dask scheduler.", "ADDRESS", syntax="text")]
IdColumn: TypeAlias = Annotated[
    str | None, Option("A column that names the rows.", "COLUMN", flag="--id")
]
