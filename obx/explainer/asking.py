"""`Explainer.ask`, whose engine is imported only when it is used."""

from collections.abc import Mapping
from typing import Any

from obx.explain.setting import Setting
from obx.explainer.arguments import class_of
from obx.files import StrPath
from obx.logic.language.queries import read_query
from obx.logic.real.asking import ask_real
from obx.logic.results import Answers, Truth


def ask(
    setting: Setting,
    query: StrPath,
    definitions: StrPath | None,
    given: Mapping[str, Any],
    over: str,
    positive: object,
    timeout: float | None,
) -> Answers | Truth:
    index = None if positive is None else class_of(setting, positive)
    parsed = read_query(query, definitions)
    return ask_real(setting.prover(), setting.vocabulary, parsed, given, over, index, timeout)
