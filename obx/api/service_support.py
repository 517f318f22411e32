"""What a service needs of an Explainer, beside its questions."""

from collections.abc import Callable
from typing import Any, get_args

from obx.api.explainer import Explainer
from obx.api.options import TIMEOUT
from obx.base.files import StrPath
from obx.context.hashes import input_hashes
from obx.reasons.methods import finder_for
from obx.reasons.options import ReasonMethod, ReasonOptions
from obx.results.serialising import Json
from obx.space.attributes import Attribute
from obx.space.code_sets import CodeSet


def prepare(explainer: Explainer) -> None:
    """Do now what the first requests would wait for."""
    context = explainer._context
    if not context.population:
        return
    row = context.space.values(context.population[0])
    for method in get_args(ReasonMethod):
        finder_for(context, ReasonOptions(method=method)).prepare(TIMEOUT)
        explainer.reasons(row, method=method)


def hashes(explainer: Explainer) -> dict[str, Json]:
    """Those of a record, without its paths."""
    stored = input_hashes(explainer._inputs, explainer._context)
    return {
        role: {key: value for key, value in own.items() if key not in ("path", "encoding")}
        for role, own in stored.items()
    }


def recorder(explainer: Explainer, folder: StrPath | None) -> Callable[[object], str] | None:
    """What writes a result's record into the folder, and gives the file's name."""
    return explainer._recorder(folder)


def row_schema(explainer: Explainer) -> Json:
    """A row, in JSON Schema."""
    space = explainer.spec.space
    assumed = [f"It must meet: {assumption.text}." for assumption in space.assumptions]
    properties = {attribute.name: _value_schema(attribute) for attribute in space.plain}
    properties |= {code_set.name: _set_schema(code_set) for code_set in space.sets}
    return {
        "type": "object",
        "description": " ".join(["A value for each attribute. Other keys are ignored.", *assumed]),
        "properties": properties,
        "required": list(properties),
    }


def _set_schema(code_set: CodeSet) -> Json:
    return {
        "title": code_set.title,
        "description": f"Codes at or below {code_set.codes.root}: their ids, names or labels.",
        "type": ["array", "string"],
        "items": {"type": "string"},
    }


def _value_schema(attribute: Attribute) -> Json:
    title = {"title": attribute.label} if attribute.label else {}
    return title | _domain_schema(attribute)


def _domain_schema(attribute: Attribute) -> Json:
    if attribute.coded:
        described = f"One code at or below {attribute.coded.codes.root}: its id, name or label."
        return {
            "description": described,
            "type": ["string", "null"] if attribute.may_be_missing else "string",
        }
    if not attribute.is_numeric:
        return {"enum": [*attribute.categories, *([None] if attribute.may_be_missing else [])]}
    kind = "integer" if attribute.kind == "integer" else "number"
    schema: dict[str, Any] = {"type": [kind, "null"] if attribute.may_be_missing else kind}
    for name, key in ("minimum", attribute.regular.first), ("maximum", attribute.regular.last):
        if not attribute.is_open_at(key):
            schema[name] = attribute.value(key)
    codes = [
        {"const": attribute.value(key), "title": label or "a special code"}
        for key, label, _ in attribute.special_codes
    ]
    return {"anyOf": [schema, *codes]} if codes else schema
