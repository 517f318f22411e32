"""From a request's body to the arguments of its question."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Literal, get_args

from fastapi import HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from obx.api.questions.question import Question
from obx.base.errors import QueryError, did_you_mean
from obx.base.options import DeclaredOption, declared_options, supplied_arguments

MAX_REQUEST_BYTES = 5_000_000
MAX_REQUEST_ROWS = 1000
MAX_REQUEST_SECONDS = 60
# For an option that is a count, such as `limit`.
MAX_REQUEST_COUNT = 100

_MOST_PROBLEMS, _LONGEST_NAME = 20, 100

_Value = str | bool | int | float

# The JSON for each syntax of an option. There is none for a path: no request may name a file.
_TYPES_OF_SYNTAXES: dict[str, Any] = {
    "text": _Value | None,
    "names": list[str] | str | None,
    "costs": dict[str, float] | Literal["spread"] | None,
    "bounds": dict[str, list[_Value | None]] | None,
}


@dataclass(frozen=True)
class Asked:
    """`options` has those that were given. The `rows` are not checked yet; None is no row."""

    options: dict[str, Any]
    rows: list[Any]
    is_batch: bool


class BodyReader:
    """Reads the bodies for one question."""

    def __init__(self, question: Question) -> None:
        fields: dict[str, Any] = {
            name: _field(option) for name, option in declared_options(question.method).items()
        }
        config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
        self._options: type[BaseModel] = create_model(question.name, __config__=config, **fields)
        row = supplied_arguments(question.method)["row"]
        self._needs_row = row.default is row.empty

    def schema(self, row: dict[str, Any]) -> dict[str, Any]:
        schema = self._options.model_json_schema()
        rows = {"type": "array", "items": row, "maxItems": MAX_REQUEST_ROWS}
        schema["properties"] = {"row": row, "rows": rows, **schema["properties"]}
        if self._needs_row:
            schema["oneOf"] = [{"required": ["row"]}, {"required": ["rows"]}]
        return schema

    def read(self, content: bytes) -> Asked:
        body = parsed_body(content)
        row, rows = body.pop("row", None), body.pop("rows", None)
        given = (row is not None) + (rows is not None)
        if given > 1 or (self._needs_row and not given):
            raise QueryError('give either "row" or "rows"')
        if not isinstance(rows, list | None):
            raise QueryError('"rows" is a list of rows')
        if len(rows or ()) > MAX_REQUEST_ROWS:
            raise _too_large(f"{MAX_REQUEST_ROWS:,} rows")
        try:
            options = self._options.model_validate(body).model_dump(exclude_unset=True)
        except ValidationError as error:
            raise QueryError(*dict.fromkeys(self._problems(error))) from None
        return Asked(options, [row] if rows is None else rows, is_batch=rows is not None)

    def _problems(self, error: ValidationError) -> Iterator[str]:
        for problem in error.errors()[:_MOST_PROBLEMS]:
            name = str(problem["loc"][0])[:_LONGEST_NAME] if problem["loc"] else "an option"
            if problem["type"] == "extra_forbidden":
                yield f"there is no option {name}{did_you_mean(name, self._options.model_fields)}"
            else:
                yield f"{name}: {problem['msg']}"


async def limited_body(request: Request) -> bytes:
    """A body that is too long is refused as soon as that shows."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > MAX_REQUEST_BYTES:
        raise _too_large(f"{MAX_REQUEST_BYTES:,} bytes")
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_REQUEST_BYTES:
            raise _too_large(f"{MAX_REQUEST_BYTES:,} bytes")
    return bytes(content)


def _field(declared: DeclaredOption) -> tuple[Any, Any]:
    option = declared.option
    kind = _TYPES_OF_SYNTAXES[option.syntax] if option.syntax else declared.type
    most = MAX_REQUEST_COUNT if int in (declared.type, *get_args(declared.type)) else None
    if declared.name == "timeout":
        kind, most = float, MAX_REQUEST_SECONDS
    default = ... if declared.is_required else declared.default
    return kind, Field(default, description=option.help, ge=option.least, le=most)


def parsed_body(content: bytes) -> dict[str, Any]:
    try:
        body = json.loads(content, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise QueryError(f"the body is not JSON: {error}") from None
    if not isinstance(body, dict):
        raise QueryError('the body is a JSON object, such as {"row": {…}}')
    return body


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Keeping the last of a repeated key could answer about another row than was meant."""
    members = dict(pairs)
    if len(members) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise QueryError(f"{name[:_LONGEST_NAME]} is given twice")
    return members


def _too_large(limit: str) -> HTTPException:
    return HTTPException(HTTPStatus(413), f"a request may have at most {limit}; send several")
