"""`Explainer.ask`, whose engine is imported only when it is used."""

from collections.abc import Mapping
from typing import Any

from obx.api.arguments import class_of
from obx.base.files import StrPath
from obx.context.context import Context
from obx.foil.language.queries import read_query
from obx.foil.real.asking import ask_real
from obx.foil.results import Answers, Truth


def ask(
    context: Context,
    query: StrPath,
    definitions: StrPath | None,
    given: Mapping[str, Any],
    over: str,
    positive: object,
    timeout: float | None,
) -> Answers | Truth:
    index = None if positive is None else class_of(context, positive)
    parsed = read_query(query, definitions)
    return ask_real(context.prover(), context.vocabulary, parsed, given, over, index, timeout)
