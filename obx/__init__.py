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
    Caveat,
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
    UnsupportedModelError,
)

if TYPE_CHECKING:
    from obx.api.checking import Checkup, check
    from obx.api.explainer import Explainer
    from obx.api.reasons import Reasons, ShortRule
    from obx.api.rechecking import Recheck, recheck
    from obx.api.results import Counterfactual, Explanation, Result, Sensitivity, Verdict
    from obx.api.reviews import Suggestions, Summary
    from obx.api.validation import Difference, Monotonicity
    from obx.foil.asking import ask
    from obx.foil.boolean.loading import load_boolean_model
    from obx.foil.boolean.model import BooleanModel
    from obx.foil.checking import QueryReport, check_order, check_query, check_validity
    from obx.foil.results import Answers, Truth
    from obx.spec.loading import load_spec, parse_spec
    from obx.spec.spec import Spec

__version__ = "0.1.0"

# These are imported when first used, which keeps `import obx` and `obx --help` quick.
_HOMES = {
    "Checkup": "obx.api.checking",
    "check": "obx.api.checking",
    "Explainer": "obx.api.explainer",
    "Counterfactual": "obx.api.results",
    "Explanation": "obx.api.results",
    "Result": "obx.api.results",
    "Sensitivity": "obx.api.results",
    "Verdict": "obx.api.results",
    "Reasons": "obx.api.reasons",
    "ShortRule": "obx.api.reasons",
    "Suggestions": "obx.api.reviews",
    "Summary": "obx.api.reviews",
    "Difference": "obx.api.validation",
    "Monotonicity": "obx.api.validation",
    "Recheck": "obx.api.rechecking",
    "recheck": "obx.api.rechecking",
    "ask": "obx.foil.asking",
    "BooleanModel": "obx.foil.boolean.model",
    "load_boolean_model": "obx.foil.boolean.loading",
    "QueryReport": "obx.foil.checking",
    "check_order": "obx.foil.checking",
    "check_query": "obx.foil.checking",
    "check_validity": "obx.foil.checking",
    "Answers": "obx.foil.results",
    "Truth": "obx.foil.results",
    "load_ipython_extension": "obx.notebook",
    "load_spec": "obx.spec.loading",
    "parse_spec": "obx.spec.loading",
    "Spec": "obx.spec.spec",
}

__all__ = [
    "Answers",
    "BooleanModel",
    "Caveat",
    "Checkup",
    "Counterfactual",
    "DataError",
    "Difference",
    "Explainer",
    "Explanation",
    "FileError",
    "InconsistentSpecError",
    "LimitError",
    "MissingExtraError",
    "ModelError",
    "Monotonicity",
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
    "recheck",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'obx' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
