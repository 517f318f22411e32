"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from obx.cli.output import Format

SpecFile = Annotated[Path, Argument(metavar="SPEC", help="The specification, a .obx file.")]
ModelFile = Annotated[
    Path, Option("--model", metavar="FILE", help="A .rule, skops, XGBoost or LightGBM file.")
]
InstanceText = Annotated[
    str | None, Option("--instance", metavar="VALUES", help="One instance, as a=1,b=yes.")
]
DataFile = Annotated[
    Path | None, Option("--data", metavar="TABLE", help="A CSV, TSV, xlsx or Parquet table.")
]
RowNumber = Annotated[
    int | None, Option("--row", metavar="N", min=0, help="A row of the table, counted from 0.")
]
IdColumn = Annotated[
    str | None, Option("--id", metavar="COLUMN", help="A column that names the rows.")
]
Encoding = Annotated[str, Option("--encoding", metavar="NAME", help="The table's text encoding.")]
Timeout = Annotated[
    float, Option("--timeout", metavar="SECONDS", min=0, help="The time limit for each row.")
]
OutputFormat = Annotated[Format, Option("--format", case_sensitive=False, help="What to print.")]
Classes = Annotated[
    list[str] | None,
    Option("--classes", metavar="A,B", help="The classes' names, where the model file has none."),
]
RecordFile = Annotated[
    Path | None, Option("--record", metavar="FILE", help="Write the claims, for obx recheck.")
]
Logic = Annotated[
    str, Option("--logic", metavar="horn|dl-lite", help="horn keeps defined classes.")
]
Skos = Annotated[bool, Option("--skos", help="Read a thesaurus's concepts as classes.")]
Cuts = Annotated[
    list[str] | None,
    Option("--cuts", metavar="X,…", help="Make bands of a regressor's value, or of a probability."),
]
Threshold = Annotated[
    float | None,
    Option("--threshold", metavar="P", help="The probability from which the second class wins."),
]
Columns = Annotated[
    list[str] | None,
    Option("--columns", metavar="A,B", help="The attribute of each column of an unnamed model."),
]
CategoryCodes = Annotated[
    bool, Option("--category-codes", help="Values are the codes of categories that have no names.")
]
TrustPickle = Annotated[
    bool, Option("--trust-pickle", help="Load a pickle or joblib model, which runs its code.")
]
Language = Annotated[str, Option("--language", metavar="TAG", help="The language of the labels.")]
IgnoreMissingImports = Annotated[
    bool, Option("--ignore-missing-imports", help="Go on without imports that are not found.")
]
Terms = Annotated[
    Literal["qualified", "basic"], Option("--terms", help="Whether to use terms like “r some C”.")
]
Exclude = Annotated[
    list[str] | None,
    Option("--exclude", metavar="A,B", help="Attributes to keep out of explanations."),
]
Jobs = Annotated[
    int | None, Option("--jobs", metavar="N", help="Worker processes; -1 for every core.")
]

ENCODING = "utf-8-sig"
TIMEOUT = 10.0
