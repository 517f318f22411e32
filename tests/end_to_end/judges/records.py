"""Judges record and recheck, against the same model and against a retrained one."""

import obx
from tests.end_to_end.judges.common import judge_guarantee


def judge_records(trial):
    # A record names its inputs, so they must be files.
    if trial.case.file_format is None or trial.specification_file is None:
        return
    instance, row = trial.draw_row()
    questions = [("explain", row), ("why_not", row), ("verify", row, trial.draw_query())]
    if trial.case.gives_data:
        questions.append(("reasons", row))
    path = trial.folder / "record.json"
    trusted = trial.case.options.get("trust_pickle", False)

    for question in trial.random.sample(questions, 2):
        trial.explainer.record(trial.ask(*question), path)
        if trial.chance(0.5) or trial.retrained_oracle.may_be_refused:
            recheck = obx.recheck(path, trust_pickle=trusted)
            assert recheck.holds is not False, recheck
            assert not recheck.changed
            judge_recheck(trial, trial.oracle, instance, recheck)
        else:
            recheck = obx.recheck(path, trial.given_retrained, trust_pickle=trusted)
            if trial.oracle.everything.labels != trial.retrained_oracle.everything.labels:
                assert "model" in recheck.changed
            judge_recheck(trial, trial.retrained_oracle, instance, recheck)


def judge_recheck(trial, oracle, instance, recheck):
    trial.last_exchange += f"\n{recheck}"
    claims = recheck.to_dict()["claims"]
    assert (recheck.holds is True) == all(claim["holds"] is True for claim in claims)
    for claim in claims:
        if claim["holds"] is None:
            continue
        if claim["kind"] in ("prediction", "change"):
            judge_recorded_class(trial, oracle, instance | claim.get("values", {}), claim)
        if claim["kind"] in ("guarantee", "no guarantee"):
            judge_recorded_guarantee(trial, oracle, claim)
        if claim["kind"] in ("cheapest", "impossible") and claim["holds"]:
            judge_recorded_cost(trial, oracle, instance, claims[0]["prediction"], claim)


def judge_recorded_class(trial, oracle, instance, claim):
    is_right = oracle.may_get if claim["holds"] else oracle.may_miss
    with trial.claim("recorded class"):
        assert is_right(instance, claim["prediction"])


def judge_recorded_guarantee(trial, oracle, claim):
    query, label = claim["query"], claim["prediction"]
    is_guaranteed = claim["holds"] == (claim["kind"] == "guarantee")
    with trial.claim("recorded guarantee"):
        if is_guaranteed:
            judge_guarantee(trial, query, label, oracle)
        elif oracle.is_exhaustive and oracle.everything.fit(query).any():
            assert oracle.exceptions(query, label), f"{query} does guarantee {label!r}"


def judge_recorded_cost(trial, oracle, instance, label, claim):
    """The question had no costs and no limits, so a cost is a number of changes."""
    if not oracle.may_get(instance, label):
        return
    everything = oracle.everything
    with trial.claim("recorded cost"):
        for other in everything.where(everything.miss(label)):
            new_values = [other[name] for name in other if other[name] != instance[name]]
            if None not in new_values:
                assert claim["kind"] == "cheapest" and claim["cost"] <= len(new_values), other
