"""obx explains a classifier's decision in the terms of your own ontology, and proves it.

An **instance** gives each **attribute** a value. A **mapping** says that an instance which meets a
**condition** has a **term** of the ontology. An **explanation** of a row's prediction is a set of
the row's terms such that every possible instance with those terms gets the same prediction; it is
**best** when no other such set covers strictly more instances. A **specification** holds the
attributes and the mappings, and names the ontology.

>>> import obx
>>> explainer = obx.Explainer("examples/movies.rule", obx.load_spec("mappings/movies.obx"))
>>> row = {"critic": 10, "public": 10, "low_budget": "yes", "famous_cast": "no"}
>>> explainer.explain(row).explanations[0].terms
('BMovie', 'CultMovie')
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from obx.base.errors import (
    CancelledError,
    Caveat,
    DatabaseError,
    DataError,
    FileError,
    InconsistentSpecError,
    LimitError,
    MissingExtraError,
    ModelError,
    ObxError,
    OntologyError,
    QueryError,
    SpecError,
    UnknownVerdictError,
    UnsupportedModelError,
)

if TYPE_CHECKING:
    from obx.api.explainer import Explainer
    from obx.base.deadline import Cancellation
    from obx.explain.result import Explanation, Result
    from obx.export.r2rml import to_r2rml
    from obx.foil.asking import ask
    from obx.foil.boolean.loading import load_boolean_model
    from obx.foil.boolean.model import BooleanModel
    from obx.foil.checking import QueryReport, check_order, check_query, check_validity
    from obx.foil.results import Answers, Truth
    from obx.reasons.notice import Notice
    from obx.reasons.result import Reasons
    from obx.reasons.short_rule import ShortRule
    from obx.records.rechecking import Recheck, recheck
    from obx.recourse.result import Counterfactual
    from obx.review.checkup import Checkup, check
    from obx.review.suggestions.result import Suggestions
    from obx.review.summary import Summary
    from obx.serving import service
    from obx.spec.loading import load_spec, parse_spec
    from obx.spec.spec import Spec
    from obx.tables.held_rows import read_table
    from obx.validate.comparison.result import Difference
    from obx.validate.monotonicity.result import Monotonicity
    from obx.validate.sensitivity.result import Sensitivity
    from obx.validate.verification import Verdict

__version__ = "0.1.0"

# These are imported when first used, which keeps `import obx` and `obx --help` quick.
_HOMES = {
    "Answers": "obx.foil.results",
    "BooleanModel": "obx.foil.boolean.model",
    "Cancellation": "obx.base.deadline",
    "Checkup": "obx.review.checkup",
    "Counterfactual": "obx.recourse.result",
    "Difference": "obx.validate.comparison.result",
    "Explainer": "obx.api.explainer",
    "Explanation": "obx.explain.result",
    "Monotonicity": "obx.validate.monotonicity.result",
    "Notice": "obx.reasons.notice",
    "QueryReport": "obx.foil.checking",
    "Reasons": "obx.reasons.result",
    "Recheck": "obx.records.rechecking",
    "Result": "obx.explain.result",
    "Sensitivity": "obx.validate.sensitivity.result",
    "ShortRule": "obx.reasons.short_rule",
    "Spec": "obx.spec.spec",
    "Suggestions": "obx.review.suggestions.result",
    "Summary": "obx.review.summary",
    "Truth": "obx.foil.results",
    "Verdict": "obx.validate.verification",
    "ask": "obx.foil.asking",
    "check": "obx.review.checkup",
    "check_order": "obx.foil.checking",
    "check_query": "obx.foil.checking",
    "check_validity": "obx.foil.checking",
    "load_boolean_model": "obx.foil.boolean.loading",
    "load_ipython_extension": "obx.notebook",
    "load_spec": "obx.spec.loading",
    "parse_spec": "obx.spec.loading",
    "read_table": "obx.tables.held_rows",
    "recheck": "obx.records.rechecking",
    "service": "obx.serving",
    "to_r2rml": "obx.export.r2rml",
}

__all__ = [
    "Answers",
    "BooleanModel",
    "Cancellation",
    "CancelledError",
    "Caveat",
    "Checkup",
    "Counterfactual",
    "DataError",
    "DatabaseError",
    "Difference",
    "Explainer",
    "Explanation",
    "FileError",
    "InconsistentSpecError",
    "LimitError",
    "MissingExtraError",
    "ModelError",
    "Monotonicity",
    "Notice",
    "ObxError",
    "OntologyError",
    "QueryError",
    "QueryReport",
    "Reasons",
    "Recheck",
    "Result",
    "Sensitivity",
    "ShortRule",
    "Spec",
    "SpecError",
    "Suggestions",
    "Summary",
    "Truth",
    "UnknownVerdictError",
    "UnsupportedModelError",
    "Verdict",
    "ask",
    "check",
    "check_order",
    "check_query",
    "check_validity",
    "load_boolean_model",
    "load_spec",
    "parse_spec",
    "read_table",
    "recheck",
    "service",
    "to_r2rml",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'obx' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
