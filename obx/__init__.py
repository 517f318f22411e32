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

from obx.errors import (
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
    from obx.explainer.checking import Checkup, check
    from obx.explainer.explainer import Explainer
    from obx.explainer.results import Counterfactual, Explanation, Result, Sensitivity, Verdict
    from obx.explainer.reviews import Suggestions, Summary
    from obx.logic.asking import ask
    from obx.logic.boolean.loading import load_boolean_model
    from obx.logic.boolean.model import BooleanModel
    from obx.logic.checking import QueryReport, check_order, check_query, check_validity
    from obx.logic.results import Answers, Truth
    from obx.spec.loading import load_spec, parse_spec
    from obx.spec.spec import Spec

__version__ = "0.1.0"

# These are imported when first used, which keeps `import obx` and `obx --help` quick.
_HOMES = {
    "Checkup": "obx.explainer.checking",
    "check": "obx.explainer.checking",
    "Explainer": "obx.explainer.explainer",
    "Counterfactual": "obx.explainer.results",
    "Explanation": "obx.explainer.results",
    "Result": "obx.explainer.results",
    "Sensitivity": "obx.explainer.results",
    "Verdict": "obx.explainer.results",
    "Suggestions": "obx.explainer.reviews",
    "Summary": "obx.explainer.reviews",
    "ask": "obx.logic.asking",
    "BooleanModel": "obx.logic.boolean.model",
    "load_boolean_model": "obx.logic.boolean.loading",
    "QueryReport": "obx.logic.checking",
    "check_order": "obx.logic.checking",
    "check_query": "obx.logic.checking",
    "check_validity": "obx.logic.checking",
    "Answers": "obx.logic.results",
    "Truth": "obx.logic.results",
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
    "Explainer",
    "Explanation",
    "FileError",
    "InconsistentSpecError",
    "LimitError",
    "MissingExtraError",
    "ModelError",
    "ObxError",
    "OntologyError",
    "QueryError",
    "QueryReport",
    "Result",
    "Sensitivity",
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
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'obx' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
