"""A proof as the page shows it."""

from obx.context.context import Context
from obx.present.wording import declared_texts
from obx.results.serialising import Json
from obx.space.attributes import Instance
from obx.space.rounding import in_words
from obx.spec.conjunctions import Conjunction
from obx.workbench.names import term_json

MAX_SEARCH_SECONDS = 30


def proof_json(context: Context, conjunction: Conjunction, row: Instance) -> Json:
    """Long bounds are rounded inward, so that it is still proved."""
    conditions = [
        in_words(
            context.space.attributes[own.position], context.readable(own.position, own.values, row)
        )
        for own in conjunction.conditions
    ]
    return {
        "terms": [term_json(context.spec, term) for term in conjunction.terms],
        "conditions": conditions,
        "rows": context.coverage(conjunction.formula),
        "is_cut_short": conjunction.unsettled is not None,
    }


def instance_json(context: Context, instance: Instance) -> Json:
    return {
        "values": declared_texts(context.space, instance),
        "predicted": context.predict(instance),
    }
