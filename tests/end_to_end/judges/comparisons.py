"""Judges sensitivity and compare, which ask whether two predictions can differ."""

from tests.end_to_end.judges.common import judge_guarantee, judge_prediction, says_proved
from tests.end_to_end.judges.reasons import judge_rule_coverage
from tests.end_to_end.oracle import differences


def judge_sensitivity(trial):
    for _ in range(4):
        names = trial.draw_names(2)
        instance, row = trial.draw_row() if trial.chance(0.6) else (None, None)
        result = trial.ask("sensitivity", names, row)
        assert says_proved(result) == (result.can_change is False)
        if result.can_change is False:
            judge_no_change(trial, names, instance)
        if result.can_change is True:
            judge_change(trial, names, instance, result)


def judge_no_change(trial, names, instance):
    everything = trial.oracle.everything
    considered = ~everything.near_tie
    if instance is not None:
        kept = {name: value for name, value in instance.items() if name not in names}
        considered &= everything.agree_with(kept)
    with trial.claim("cannot change"):
        for group in everything.groups(names, considered):
            labels = {everything.labels[position] for position in group}
            assert len(labels) == 1, everything.instances[group[0]]


def judge_change(trial, names, instance, result):
    with trial.claim("can change"):
        assert differences(*result.pair) <= set(names)
        assert instance is None or instance in map(dict, result.pair)
        assert result.predictions[0] != result.predictions[1]
        for one, prediction in zip(result.pair, result.predictions, strict=True):
            assert trial.oracle.is_instance(one)
            judge_prediction(trial, one, prediction)


def judge_compare(trial):
    old, new = trial.oracle, trial.retrained_oracle
    where = trial.draw_query() if trial.chance(0.4) else None
    if where and not old.everything.fit(where).any():
        where = None
    table = trial.table if trial.chance(0.4) else None
    if new.may_be_refused:
        return
    result = trial.ask("compare", trial.given_retrained, where=where, table=table)
    where = where or "Thing"

    assert says_proved(result) == (result.can_differ is False)
    if result.can_differ is False:
        with trial.claim("models agree"):
            differing = surely_differ(old.everything, new.everything) & old.everything.fit(where)
            assert not old.everything.where(differing)
    if result.can_differ is True:
        with trial.claim("models differ"):
            old_label, new_label = result.predictions
            assert old_label != new_label
            assert old.is_instance(result.instance) and old.fits(result.instance, where)
            assert old.may_get(result.instance, old_label)
            assert new.may_get(result.instance, new_label)
            assert not result.instance_is_real or old.is_real(result.instance)
    if table is not None:
        judge_changed_rows(trial, where, result)
        judge_old_explanations(trial, result)


def surely_differ(old, new):
    differ = [one != other for one, other in zip(old.labels, new.labels, strict=True)]
    return differ & ~old.near_tie & ~new.near_tie


def judge_changed_rows(trial, where, result):
    old, new = trial.oracle.data, trial.retrained_oracle.data
    unsure = old.near_tie | new.near_tie
    changing = surely_differ(old, new) & old.fit(where)
    expected = [
        {"row": position, "old": old.labels[position], "new": new.labels[position]}
        for position in changing.nonzero()[0]
    ]
    with trial.claim("changed rows"):
        assert [dict(one) for one in result.changed if not unsure[one["row"]]] == expected
    if where == "Thing":
        for rule in result.rules:
            judge_rule_coverage(trial, rule.query, rule.coverage)


def judge_old_explanations(trial, result):
    old, new = trial.oracle, trial.retrained_oracle
    for entry in result.explanations:
        position, query = entry["row"], entry["query"]
        if query is None or old.data.near_tie[position]:
            continue
        label = old.data.labels[position]
        assert old.data.fit(query)[position]
        judge_guarantee(trial, query, label)
        if entry["holds"] is True:
            judge_guarantee(trial, query, label, new)
        if entry["holds"] is False and new.is_exhaustive:
            assert new.exceptions(query, label)
