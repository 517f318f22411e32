"""Results as the JSON objects that obx prints and stores."""

from collections.abc import Sequence
from typing import Any

from obx.base.errors import Caveat
from obx.context.context import Context
from obx.explain.explanations import (
    Conjunction,
    Counterfactual,
    RowExplanations,
    Sensitivity,
    Verification,
)
from obx.ontology.terms import THING, Term, signature
from obx.space.attributes import Instance
from obx.space.spelling import spell_condition
from obx.spec.queries import Query

FORMAT = 1

Record = dict[str, Any]


def finding_record(context: Context, finding: RowExplanations) -> Record:
    return {
        "format": FORMAT,
        "prediction": context.model.classes[finding.predicted],
        "status": finding.status,
        "complete": finding.complete,
        "explanations": [conjunction_record(context, c) for c in finding.conjunctions],
        "counterexample": _values(context, finding.counterexample),
        "caveats": _caveats(context),
        **({"unsettled": finding.unsettled} if finding.unsettled else {}),
    }


def conjunction_record(context: Context, conjunction: Conjunction) -> Record:
    ontology, attributes = context.spec.ontology, context.space.attributes
    meanings = [term_record(context, term) for term in conjunction.terms]
    return {
        "terms": [ontology.spell(term) for term in conjunction.terms],
        "labels": [ontology.label(term) for term in conjunction.terms],
        "conditions": [
            spell_condition(attributes[c.position], c.values) for c in conjunction.conditions
        ],
        "best": conjunction.best,
        "coverage": context.coverage(conjunction.formula),
        "iris": [about["iri"] for about in meanings],
        "definitions": [about["definition"] for about in meanings],
        **({"unsettled": conjunction.unsettled} if conjunction.unsettled else {}),
    }


def term_record(context: Context, term: Term) -> Record:
    """Of `r some C`, the IRI and the definition are the class's, or with Thing the role's."""
    iri = next((iri for iri in reversed(signature(term)) if iri != THING), THING)
    return {"iri": iri, "definition": context.spec.ontology.lexicon.definition(iri)}


def joined_query(terms: Sequence[str], conditions: Sequence[str]) -> str:
    """The explanation as `verify` takes it."""
    return " and ".join([*terms, *(f"[{condition}]" for condition in conditions)]) or "Thing"


def verification_record(context: Context, verification: Verification, query: Query) -> Record:
    unknown = verification.reason in ("timeout", "undecided")
    counts = {
        "rows": verification.rows,
        "agreeing": verification.agreeing,
        "counterexample_is_real": verification.is_real,
    }
    return {
        "format": FORMAT,
        "prediction": context.model.classes[verification.predicted],
        "holds": None if unknown else verification.reason == "proved",
        "reason": verification.reason,
        "counterexample": _values(context, verification.counterexample),
        "caveats": list(map(_caveat, query.caveats)),
        **({} if verification.rows is None else counts),
    }


def counterfactual_record(context: Context, result: Counterfactual) -> Record:
    classes, spell = context.model.classes, context.spec.ontology.spell
    target = context.model.form.predict([result.other])[0] if result.other else result.target
    before, after = (
        context.space.values(i) for i in (result.instance, result.other or result.instance)
    )
    lost, gained = terms_changed(context, result)
    return {
        "format": FORMAT,
        "prediction": classes[result.predicted],
        "status": result.status,
        "target": None if target is None else classes[target],
        "changes": {n: {"from": v, "to": after[n]} for n, v in before.items() if after[n] != v},
        "terms_lost": sorted(map(spell, lost)),
        "terms_gained": sorted(map(spell, gained)),
        "minimum": result.minimum,
        "cost": result.cost,
        "lower_bound": result.lower_bound,
        "cheapest": result.cheapest,
        "held": [context.space.attributes[position].name for position in result.held],
        "alternatives": [counterfactual_record(context, other) for other in result.alternatives],
        "caveats": _caveats(context),
    }


def terms_changed(context: Context, result: Counterfactual) -> tuple[list[Term], list[Term]]:
    """The terms that the change loses, and those that it gains."""
    before, after = (
        context.vocabulary.of(i) for i in (result.instance, result.other or result.instance)
    )
    kept = set(before) & set(after)
    return [t for t in before if t not in kept], [t for t in after if t not in kept]


def sensitivity_record(context: Context, result: Sensitivity) -> Record:
    model, pair = context.model, result.pair
    return {
        "format": FORMAT,
        "attributes": [context.space.attributes[position].name for position in result.positions],
        "can_change": result.can_change,
        "pair": pair and [context.space.values(instance) for instance in pair],
        "predictions": pair and [model.classes[index] for index in model.form.predict(pair)],
        "caveats": list(map(_caveat, context.caveats_without_terms())),
    }


def _values(context: Context, instance: Instance | None) -> Record | None:
    return None if instance is None else context.space.values(instance)


def _caveats(context: Context) -> list[Record]:
    return [_caveat(caveat) for caveat in context.caveats()]


def _caveat(caveat: Caveat) -> Record:
    return {"kind": caveat.kind, "message": caveat.message}
