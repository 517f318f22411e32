"""Every claim about a set of codes, judged over all the subsets of the model's columns."""

from itertools import combinations

import pytest

from tests.coded.worlds import CLASSES, World, number_of, row_of

ROWS = 8


@pytest.fixture(scope="module", params=range(20))
def world(request, tmp_path_factory):
    return World(request.param, tmp_path_factory.mktemp("world"))


def asked(world):
    """Some rows, each with its cells and its class."""
    rows = world.rows[:ROWS]
    return zip(rows, world.listed(rows).to_dict("records"), world.predict(rows), strict=True)


def answers(world, terms):
    return frozenset(row for row in world.domain if world.fits(row, terms))


def test_explanations_are_sufficient_minimal_and_true_of_the_row(world):
    for row, cells, predicted in asked(world):
        result = world.explainer.explain(cells)
        decided = world.classes_of(world.terms_of(row)) == {predicted}
        assert result.status == ("explained" if decided else "needs_conditions")
        has_other_codes = not row[1] <= set(world.columns)
        assert any(caveat.kind == "row" for caveat in result.caveats) == has_other_codes
        for own in result.explanations:
            assert world.fits(row, own.terms, own.conditions)
            assert world.classes_of(own.terms, own.conditions) == {predicted}
            assert own.coverage == sum(world.fits(r, own.terms, own.conditions) for r in world.rows)
            assert own.minimal
            for term in own.terms:
                rest = set(own.terms) - {term}
                assert len(world.classes_of(rest, own.conditions)) == 2
            assert world.explainer.verify(cells, own.query).holds


def test_an_absence_is_at_its_most_general_class(world):
    for row, cells, _ in asked(world):
        for own in world.explainer.explain(cells).explanations:
            for absent in (number_of(term) for term in own.terms if term.startswith("no ")):
                assert not any(world.has(row, f"no X_{up}") for up in world.parents[absent])


def test_what_is_called_best_or_complete_is_so_among_all_absences(world):
    for row, cells, predicted in asked(world):
        result = world.explainer.explain(cells, limit=None)
        if result.status != "explained":
            continue
        closed = {frozenset(world.domain)}
        for term in world.terms_of(row):
            having = answers(world, [term])
            closed |= {own & having for own in closed}
        sufficient = [own for own in closed if {world.domain[r] for r in own} == {predicted}]
        best = {own for own in sufficient if not any(own < other for other in sufficient)}
        given = [answers(world, own.terms) for own in result.explanations]
        assert [own.best for own in result.explanations] == [own in best for own in given]
        assert not result.complete or set(given) == best


@pytest.mark.parametrize("method", ["rule", "effect"])
def test_reasons_are_true_of_the_row_and_counted_rightly(world, method):
    for row, cells, predicted in asked(world):
        result = world.explainer.reasons(cells, method=method)
        terms = [own.query for own in result.reasons if own.kind == "term"]
        conditions = [own.query.strip("[]") for own in result.reasons if own.kind != "term"]
        assert result.prediction == predicted
        assert world.fits(row, terms, conditions)
        fitting = sum(world.fits(other, terms, conditions) for other in world.rows)
        assert result.coverage == pytest.approx(fitting / len(world.rows))
        if result.proved is not None:
            assert result.proved == (world.classes_of(terms, conditions) == {predicted})
        if reversal := getattr(result, "reversal", None):
            changed = row_of({"age": row[0], "signs": [f"X:{own}" for own in row[1]], **reversal})
            assert world.predict([(changed[0], world.filled(changed[1]))]) != [predicted]


def test_verify_with_not_and_or(world):
    for first, second, third in list(combinations(range(1, CLASSES), 3))[:: world.seed + 9]:
        query = f"X:{first} and not (X:{second} or Old) or not no X:{third} and no X:{second}"

        def fits(row, terms=(first, second, third)):
            one, two, three = (f"X_{own}" for own in terms)
            either = (world.has(row, one) and row[0] != 2) or world.has(row, three)
            return either and world.has(row, f"no {two}")

        verdict = world.explainer.verify(query=query, prediction=1)
        assert verdict.holds == ({own for row, own in world.domain.items() if fits(row)} == {1})
        assert verdict.rows == sum(map(fits, world.rows))
        if verdict.counterexample:
            other = row_of(verdict.counterexample)
            assert fits(other) and world.predict([other]) == [0]


def terms_with_codes(world):
    return [own for own in range(CLASSES) if world.under(own, world.columns)]


def variants(world, top):
    """Groups of instances that come of one list, as its codes under a class are changed."""
    inside = world.under(top, world.columns)
    listings = [set(own) for n in range(len(inside) + 1) for own in combinations(inside, n)]
    rests = {(age, codes - inside) for age, codes in world.domain}
    return {
        (age, rest): {(age, world.filled(rest | own)) for own in listings} for age, rest in rests
    }


def test_sensitivity_to_a_term(world):
    def changes(groups):
        return any(len({world.domain[row] for row in group}) > 1 for group in groups)

    for top in terms_with_codes(world):
        groups, inside = variants(world, top), world.under(top, world.columns)
        assert world.explainer.sensitivity(f"X:{top}").can_change == changes(groups.values())
        for (age, codes), cells, _ in list(asked(world))[:3]:
            read = age, codes.intersection(world.columns)
            others = codes - read[1] - world.under(top, codes)
            staying = {own for own in others if inside.isdisjoint(world.filled({own}))}
            held = world.filled(staying).intersection(world.columns)
            going = world.filled(codes - read[1] - staying).intersection(world.columns)
            own_groups = [
                group | {read}
                for (own_age, rest), group in groups.items()
                if own_age == age
                and held <= rest
                and world.filled(rest | going | (read[1] & inside)) == read[1]
            ]
            result = world.explainer.sensitivity(f"'sign {top}'", cells)
            assert result.can_change == changes(own_groups)
            if result.pair:
                other = row_of(result.pair[1])
                assert other[1] == world.filled(other[1])


def test_monotone_in_a_term(world):
    rows = list(world.domain)
    probabilities = world.model.predict_proba(world.model_input(rows))[:, 1]
    scores = dict(zip(rows, probabilities, strict=True))
    for top in terms_with_codes(world):
        gains = [
            scores[row] - scores[lacking]
            for lacking, group in variants(world, top).items()
            for row in group - {lacking}
        ]
        for direction, sign in ("increasing", 1), ("decreasing", -1):
            result = world.explainer.monotone(f"X:{top}", direction)
            assert result.holds == all(sign * gain >= -1e-9 for gain in gains)


def test_frozen_and_excluded_terms(world):
    top = terms_with_codes(world)[-2]
    kept = world.under(top, world.columns)
    for row, cells, predicted in asked(world):
        read = row[1].intersection(world.columns)
        costs = [
            (age != row[0]) + len(codes ^ read)
            for (age, codes), own in world.domain.items()
            if own != predicted and codes & kept == read & kept
        ]
        plan = world.explainer.why_not(cells, frozen=f"X:{top}")
        assert plan.cost == min(costs, default=None)
        if plan.changes:
            changed = cells | {name: change["to"] for name, change in plan.changes.items()}
            assert world.explainer.explain(changed).prediction == plan.target
        for own in world.explainer.explain(cells, exclude=f"X:{top}").explanations:
            assert world.classes_of(own.terms, own.conditions) == {predicted}
            classes = (number_of(part) for part in (*own.terms, *own.conditions) if "X" in part)
            assert kept.isdisjoint(classes)


def test_a_table_its_graph_and_the_exports_agree(world):
    table = world.listed(world.rows[:40])
    explained = world.explainer.explain_table(table)
    for row, (_, own) in zip(world.rows, explained.iterrows(), strict=False):
        parts = own["explanation"].replace(" and age <", " & age <").split(" and ")
        terms = [part for part in parts if not part.startswith("[") and part != "Thing"]
        conditions = [part.strip("[]").replace("&", "and") for part in parts if part[0] == "["]
        assert world.fits(row, terms, conditions)
        assert world.classes_of(terms, conditions) == {own["prediction"]}

    graph = world.explainer.graph(table)
    for _, cells, _ in list(asked(world))[:3]:
        own = world.explainer.explain(cells, limit=1).explanations[0]
        fitting = [world.fits(row, own.terms, own.conditions) for row in world.rows[:40]]
        selected = {str(found[0]) for found in graph.query(own.to_sparql())}
        assert own.mask(table).tolist() == fitting
        assert selected == {f"urn:obx:row#{n}" for n, fits in enumerate(fitting) if fits}
