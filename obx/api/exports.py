"""A specification in the standards' own languages, for `obx r2rml`."""

from obx.export.own_terms import owl_terms
from obx.export.r2rml import to_r2rml
from obx.spec.spec import Spec

__all__ = ["own_classes", "to_r2rml"]


def own_classes(spec: Spec) -> str:
    """What the `class` lines say, in OWL."""
    return owl_terms(spec, {}, with_mappings=False)
