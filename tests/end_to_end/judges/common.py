"""The claims that many kinds of result make."""

import numpy as np


def says_proved(result):
    return "Proved" in str(result)


def judge_prediction(trial, instance, prediction):
    with trial.claim("prediction"):
        assert prediction in trial.case.model.labels
        assert trial.oracle.may_get(instance, prediction)


def judge_guarantee(trial, query, label, oracle=None):
    oracle = oracle or trial.oracle
    with trial.claim("guarantee"):
        exceptions = oracle.exceptions(query, label)
        assert not exceptions, f"{query} does not guarantee {label!r}: {exceptions[0]}"


def judge_counterexample(trial, instance, query, label):
    with trial.claim("counterexample"):
        assert trial.oracle.is_instance(instance)
        assert trial.oracle.fits(instance, query)
        assert trial.oracle.may_miss(instance, label)


def judge_count(trial, count, surely, unsure):
    """A count of rows by their class, which is open for those near a tie."""
    with trial.claim("count"):
        assert surely.sum() <= count <= (surely | unsure).sum()


def judge_coverage(trial, query, coverage):
    with trial.claim("coverage"):
        assert coverage == trial.oracle.data.fit(query).sum(), query


def judge_mask(trial, explanation):
    with trial.claim("mask"):
        selected = np.asarray(explanation.mask(trial.table))
        assert selected.tolist() == trial.oracle.data.fit(explanation.query).tolist()


def conjunction(parts):
    return " and ".join(parts) or "Thing"


def searched_terms(oracle, instance, terms="qualified", exclude=()):
    """The instance's terms that an explanation may use."""
    searched = []
    for term in oracle.terms_of(instance):
        is_qualified = " some " in term and not term.endswith(" Thing")
        is_excluded = oracle.attributes_behind(term) & set(exclude)
        if not is_excluded and not (is_qualified and terms == "basic"):
            searched.append(term)
    return searched


def judge_status(trial, instance, label, status, terms="qualified", exclude=()):
    """What `explained`, `needs_conditions` and `needs_excluded` each say of a row."""
    oracle = trial.oracle
    own_terms = conjunction(searched_terms(oracle, instance, terms, exclude))
    kept = {name: value for name, value in instance.items() if name not in exclude}
    everything = oracle.everything
    excluded_can_change = (everything.agree_with(kept) & everything.miss(label)).any()

    assert status in ("explained", "needs_conditions", "needs_excluded", "unknown")
    if status == "explained":
        with trial.claim("explained"):
            judge_guarantee(trial, own_terms, label)
    if status == "needs_conditions" and oracle.is_exhaustive:
        with trial.claim("needs_conditions"):
            assert oracle.exceptions(own_terms, label), f"{own_terms} explains {instance}"
    if status == "needs_excluded" and oracle.is_exhaustive:
        with trial.claim("needs_excluded"):
            assert excluded_can_change, instance
