"""Judges the named queries of ask."""

import itertools

from tests.end_to_end.oracle import differences

MAX_ANSWERS = 20


def judge_ask(trial):
    instance, row = trial.draw_row()
    [(label, near_tie)] = trial.oracle.verdicts([instance])
    if near_tie:
        return
    judge_parts_of_the_row(trial, instance, row, label)
    if trial.oracle.is_exhaustive:
        judge_nearest(trial, instance, row, label)
    if trial.oracle.meanings:
        judge_over_terms(trial, instance, row, label)


def answers_to(trial, name, row, **options):
    """The first answers, and whether they are said to be all."""
    answers = trial.ask("ask", f"{name}(u, x)", u=row, **options)
    found = [dict(answer) for answer in itertools.islice(answers, MAX_ANSWERS)]
    trial.last_exchange += f"\n{found}"
    return found, answers.complete


def guarantees(trial, partial, label):
    everything = trial.oracle.everything
    return not (everything.agree_with(partial) & everything.miss(label)).any()


def judge_parts_of_the_row(trial, instance, row, label):
    expected = parts_by_query(trial, instance, label)
    for name in "AXp", trial.random.choice(["mAXp", "CXp", "mCXp", "NF", "RF"]):
        found, complete = answers_to(trial, name, row)
        for answer in found:
            assert answer.items() <= instance.items()
            if name in ("AXp", "mAXp"):
                with trial.claim("AXp"):
                    assert guarantees(trial, answer, label)
        if complete and trial.oracle.is_exhaustive:
            with trial.claim("all answers"):
                assert sorted(map(sorted, found)) == sorted(map(sorted, expected[name]))


def parts_by_query(trial, instance, label):
    """The sets of attributes that answer each named query, by trying every set."""
    enough, too_few = [], []
    for size in range(len(instance) + 1):
        for names in itertools.combinations(instance, size):
            partial = {name: instance[name] for name in names}
            (enough if guarantees(trial, partial, label) else too_few).append(set(names))
    minimal = [one for one in enough if not any(other < one for other in enough)]
    maximal = [one for one in too_few if not any(one < other for other in too_few)]
    return {
        "AXp": minimal,
        "mAXp": [one for one in minimal if len(one) == min(map(len, minimal))],
        "CXp": maximal,
        "mCXp": [one for one in maximal if len(one) == max(map(len, maximal))],
        "NF": [{name} for name in set.intersection(*minimal)],
        "RF": [{name} for name in set.union(*minimal)],
    }


def judge_nearest(trial, instance, row, label):
    everything = trial.oracle.everything
    others = everything.where(everything.miss(label))
    found, complete = answers_to(trial, "MCR", row)
    if complete:
        assert bool(found) == bool(others)
    for answer in found:
        with trial.claim("MCR"):
            assert answer in others
            least = min(len(differences(instance, other)) for other in others)
            assert len(differences(instance, answer)) == least


def judge_over_terms(trial, instance, row, label):
    found, _ = answers_to(trial, "AXp", row, over="terms")
    for answer in found:
        with trial.claim("AXp over terms"):
            assert answer.items() <= trial.oracle.facts(instance).items()
            assert guarantees(trial, answer, label)
            if trial.oracle.is_exhaustive:
                for dropped in answer:
                    rest = {term: answer[term] for term in answer if term != dropped}
                    assert not guarantees(trial, rest, label)
