"""The `Explainer`: one model, one specification, and every question about them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from obx.api import results
from obx.api.arguments import Names, class_of, options_of, positions_of, require_count, stopping
from obx.api.recourse import freedom_of, question_of
from obx.api.setup import Origin, context_of
from obx.base.errors import QueryError
from obx.base.files import StrPath
from obx.base.waiting import waiting
from obx.explain import changes, exhaustive, search, sensitivity, verification
from obx.explain.counterexamples import confirm
from obx.models.options import ModelOptions
from obx.space.attributes import Category, Instance
from obx.spec.queries import parse_query
from obx.spec.spec import Spec
from obx.spec.vocabulary import TermKind, Vocabulary
from obx.tables.rows import Row, read_instance
from obx.tables.sources import TableSource, read_instances

if TYPE_CHECKING:
    import pandas as pd
    import rdflib

    from obx.api.reasons import Reasons
    from obx.api.reviews import Suggestions, Summary
    from obx.api.validation import Difference, Monotonicity
    from obx.batch.workers import Run
    from obx.foil.results import Answers, Truth

TIMEOUT = 10


_METHODS = {"lattice": search.explain, "exhaustive": exhaustive.explain_exhaustively}


class Explainer:
    """Explains and proves the decisions of one model.

    `model` is a fitted estimator, a Pipeline, a booster or a model file's path. `data` is a table
    by which explanations are ranked; without `spec`, the attributes are taken from it. `classes`
    names the classes where the model does not, and `threshold` is the probability from which a
    model of two classes gives the second. A pickle runs code, so it needs `trust_pickle`.
    `cuts` make bands of a regressor's prediction, or of the second class's probability; a value at
    a cut is in the upper band.

    For a model fitted without names, `columns` names the attribute of each column.
    `category_codes` states that, where a model has lost its categories' names, the values are
    their codes. With `proofs=False`, anything that predicts will do, and gets `reasons` only.

    Every question has a `timeout` in seconds, or None. When it passes, or on Ctrl-C, the answer
    holds what is proved so far. An Explainer can be pickled, and used from several threads.
    """

    def __init__(
        self,
        model: Any,
        spec: Spec | StrPath | None = None,
        data: "TableSource | None" = None,
        *,
        classes: Sequence[Category] | None = None,
        threshold: float | None = None,
        trust_pickle: bool = False,
        columns: Sequence[str] | None = None,
        category_codes: bool = False,
        proofs: bool = True,
        cuts: Sequence[float] | None = None,
    ) -> None:
        options = ModelOptions(classes, threshold, columns, category_codes, cuts)
        with waiting("Reading the model, the specification and the data"):
            self._context = context_of(model, spec, data, options, trust_pickle, proofs)
        self._origin = Origin.of(model, data, options, trust_pickle, self._context.space)

    def __repr__(self) -> str:
        return f"<Explainer: {self._context.model.description}, under {self.spec!r}>"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._context.prepare()

    @property
    def spec(self) -> Spec:
        return self._context.spec

    @property
    def classes(self) -> tuple[Category, ...]:
        return self._context.model.classes

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The attribute that feeds each column of a model that was fitted without names."""
        return self._context.model.columns

    def reasons(
        self,
        row: Row,
        limit: int = 4,
        precision: float = 0.95,
        conditions: bool = True,
        exclude: Names = (),
        timeout: float | None = TIMEOUT,
        *,
        terms: TermKind = "qualified",
    ) -> "Reasons":
        """Up to `limit` reasons for the row's prediction, with their precision on the `data`.

        They are a proof where one is that short. Else they are terms, with raw `conditions` only
        where terms do not reach the `precision`.
        """
        from obx.api.reasons import reason_options, reasons_of
        from obx.reasons.finder import find_reasons

        options = reason_options(self._context, limit, precision, conditions, exclude, terms)
        instance = read_instance(self._context.space, row)
        with stopping(timeout) as deadline:
            grounds = find_reasons(self._context, instance, options, deadline)
        return reasons_of(self._context, grounds, options)

    def reasons_table(
        self,
        table: "TableSource",
        n_jobs: int | None = None,
        *,
        limit: int = 4,
        precision: float = 0.95,
        conditions: bool = True,
        exclude: Names = (),
        terms: TermKind = "qualified",
        timeout: float | None = TIMEOUT,
        dask: Any = None,
        progress: bool = False,
    ) -> "pd.DataFrame":
        """Each row's `reasons`, as a DataFrame on the table's index; see `explain_table`."""
        from obx.batch.outputs import as_frame

        asked = limit, precision, conditions, exclude, terms
        return as_frame(self._reasons_run(table, *asked, timeout, n_jobs, dask), table, progress)

    def _reasons_run(
        self,
        table: "TableSource",
        limit: int,
        precision: float,
        conditions: bool,
        exclude: Names,
        terms: TermKind,
        *running: Any,
    ) -> "Run[Any]":
        from obx.api.reasons import reason_options
        from obx.batch.workers import Run
        from obx.reasons.finder import LONG_TABLE
        from obx.reasons.split import split_of

        options = reason_options(self._context, limit, precision, conditions, exclude, terms)
        split_of(self._context, terms)
        is_long = any(islice(read_instances(self._context.space, table), LONG_TABLE, None))
        return Run(self._context, replace(options, probing=is_long), *running)

    def explain(
        self,
        row: Row,
        limit: int | None = 3,
        terms: TermKind = "qualified",
        timeout: float | None = TIMEOUT,
        *,
        exclude: Names = (),
        method: Literal["lattice", "exhaustive"] = "lattice",
    ) -> results.Result:
        """Up to `limit` best explanations of the row's prediction; all of them with None.

        `exclude` keeps attributes, and the terms that mention them, out of the explanations.
        The `exhaustive` method tries every subset of the row's terms, in DL-Lite_R, as the paper
        does.
        """
        if method not in _METHODS:
            raise QueryError(f"method is {' or '.join(_METHODS)}, not {method}")
        context, options = self._context, options_of(self._context, limit, terms, exclude)
        if method == "exhaustive" and self.spec.ontology.has_rules:
            context = replace(context, vocabulary=Vocabulary(self.spec.in_dl_lite))
        with stopping(timeout) as deadline:
            instance, predicted = self._read(row)
            found = _METHODS[method](context, instance, predicted, options, deadline)
        self._confirm(found.counterexample, instance)
        return results.result_of(context, found)

    def verify(
        self,
        row: Row | None = None,
        query: str | None = None,
        *,
        prediction: Category | None = None,
        timeout: float | None = TIMEOUT,
    ) -> results.Verdict:
        """Does the query guarantee the row's prediction? Or, as a policy, `prediction`?"""
        if not isinstance(query, str) or (row is None) == (prediction is None):
            raise QueryError("verify needs a query as text, and either a row or a prediction")
        with stopping(timeout) as deadline:
            instance, predicted = (
                (None, class_of(self._context, prediction)) if row is None else self._read(row)
            )
            parsed = parse_query(query, self._context.vocabulary)
            caveats = (*self._context.model.caveats, *parsed.caveats)
            parsed = replace(parsed, caveats=caveats, text=query)
            verdict = verification.verify(self._context, parsed, predicted, instance, deadline)
        self._confirm(verdict.counterexample, instance)
        return results.verdict_of(self._context, verdict, parsed)

    def why_not(
        self,
        row: Row,
        target: Category | None = None,
        frozen: Names = (),
        *,
        rising: Names = (),
        falling: Names = (),
        timeout: float | None = TIMEOUT,
        costs: Mapping[str, float] | str | None = None,
        bounds: Mapping[str, Any] | None = None,
        max_changes: int | None = None,
        margin: float = 0,
        alternatives: int = 0,
    ) -> results.Counterfactual:
        """The cheapest changes by which the row gets `target`, or any other class.

        `costs` prices each unit that a number moves, and any change of a category; what it lacks
        stays. "spread" prices everything from the data. With none, the fewest changes are sought.
        `frozen` attributes keep their values, `rising` ones may only rise, `falling` only fall, and
        `bounds` has a changed number's range or the allowed categories. A plan clears the cut by
        `margin`. Up to so many `alternatives` change other sets of attributes.
        """
        context = self._context
        freedom = freedom_of(context, frozen, rising, falling, costs, bounds, max_changes, margin)
        if alternatives:
            require_count("alternatives", alternatives)
        goal = None if target is None else class_of(context, target)
        with stopping(timeout) as deadline:
            instance, predicted = self._read(row)
            if goal == predicted:
                raise QueryError(f"the row's prediction is {target} already")
            found = changes.why_not(
                context, instance, predicted, goal, freedom, deadline, alternatives
            )
        for plan in found, *found.alternatives:
            self._confirm(plan.other, instance)
        return results.counterfactual_of(context, found, question_of(context, goal, freedom))

    def monotone(
        self,
        attribute: str,
        direction: Literal["increasing", "decreasing"] | str = "increasing",
        prediction: Category | None = None,
        *,
        where: str | None = None,
        order: Sequence[Category] | None = None,
        timeout: float | None = TIMEOUT,
    ) -> "Monotonicity":
        """With all else equal, does the score of `prediction` only rise as the attribute does?

        The class is the last by default. `where` is a query that both instances meet. `order` lists
        categories, the lowest first. A missing value has no place in the order.
        """
        from obx.api import validation

        return validation.monotone(
            self._context, attribute, direction, prediction, where, order, timeout
        )

    def compare(
        self,
        new_model: Any,
        where: str | None = None,
        table: "TableSource | None" = None,
        *,
        timeout: float | None = 60,
    ) -> "Difference":
        """Can another model disagree with this one, at all or `where` a query holds?

        It is read with this one's options; for others, pass an Explainer of it. With a `table`,
        also the rows that change class, rules for them, and which old explanations still hold.
        """
        from obx.api import validation

        if isinstance(new_model, Explainer):
            new = new_model._context
        else:
            new = validation.context_beside(self._context, self._origin, new_model)
        return validation.compare(self._context, new, where, table, timeout)

    def record(self, result: Any, path: StrPath) -> None:
        """Write the claims of a result of `explain`, `reasons`, `why_not` or `verify`, for
        `obx.recheck`. The model and the specification must have come from files."""
        from obx.api.recording import write_record

        write_record(self._context, self._origin, result, path)

    def sensitivity(
        self, attributes: Names, row: Row | None = None, *, timeout: float | None = TIMEOUT
    ) -> results.Sensitivity:
        """Can these attributes alone change the row's prediction? With no row: any prediction?"""
        positions = tuple(sorted(positions_of(self._context.space, attributes)))
        if not positions:
            raise QueryError("name at least one attribute")
        instance = None if row is None else read_instance(self._context.space, row)
        with stopping(timeout) as deadline:
            found = sensitivity.sensitivity(self._context, positions, instance, deadline)
        if found.pair:
            self._confirm(*found.pair)
        return results.sensitivity_of(self._context, found, any_row=row is None)

    def ask(
        self,
        query: StrPath,
        /,
        *,
        over: str = "attributes",
        positive: Category | None = None,
        definitions: StrPath | None = None,
        timeout: float | None = TIMEOUT,
        **bindings: Row,
    ) -> "Answers | Truth":
        """The answers to a formula such as "AXp(u, x)", or its truth if every variable is bound.

        The features are `over` "attributes" or "terms". A binding is a row, or an earlier answer.
        Pos means the class `positive`: by default the second of two, or else that of the rows.
        """
        from obx.api.asking import ask

        return ask(self._context, query, definitions, bindings, over, positive, timeout)

    def explain_table(
        self,
        table: "TableSource",
        n_jobs: int | None = None,
        *,
        terms: TermKind = "qualified",
        timeout: float | None = TIMEOUT,
        exclude: Names = (),
        dask: Any = None,
        progress: bool = False,
    ) -> "pd.DataFrame":
        """One explanation for each row, as a DataFrame on the table's index.

        Proofs are shared between rows, and `timeout` is for each row. `n_jobs` counts joblib's
        workers; `dask` is a Dask client, or a scheduler's address, to run on instead. After Ctrl-C,
        the rows that were not reached have the status "unknown".
        """
        from obx.batch.outputs import as_frame
        from obx.batch.workers import Run

        options = options_of(self._context, 1, terms, exclude)
        return as_frame(Run(self._context, options, timeout, n_jobs, dask), table, progress)

    def summary(
        self,
        table: "TableSource",
        limit: int = 10,
        *,
        n_jobs: int | None = None,
        terms: TermKind = "qualified",
        timeout: float | None = TIMEOUT,
        exclude: Names = (),
        progress: bool = False,
    ) -> "Summary":
        """For each class, up to `limit` explanations that together cover many of its rows; and
        the attributes on which rows needed conditions. `timeout` is for each row."""
        from obx.api import reviews
        from obx.batch.workers import Run

        options = options_of(self._context, 1, terms, exclude)
        return reviews.summary(Run(self._context, options, timeout, n_jobs), table, limit, progress)

    def suggest(
        self,
        table: "TableSource",
        limit: int = 20,
        timeout: float | None = 60,
        *,
        intervals: int = 2,
        aim: Literal["proofs", "reasons"] = "proofs",
        terms: TermKind = "qualified",
        exclude: Names = (),
    ) -> "Suggestions":
        """Up to `limit` new terms that let more of the rows be explained in terms alone.

        Each is on at most two attributes, with at most so many `intervals` of a numeric one.
        They `aim` at proofs or at short reasons; where no proof is in reach, at reasons anyway.
        `timeout` is for the whole table.
        """
        from obx.api import reviews

        options = options_of(self._context, 1, terms, exclude)
        return reviews.suggest(self._context, table, options, limit, intervals, aim, timeout)

    def report(
        self,
        table: "TableSource",
        path: StrPath,
        *,
        id_column: str | None = None,
        suggest_for: float | None = 20,
        n_jobs: int | None = None,
        terms: TermKind = "qualified",
        timeout: float | None = TIMEOUT,
        exclude: Names = (),
        progress: bool = False,
        prove: int | None = None,
        changes: int = 0,
    ) -> None:
        """Write one HTML page with the model's short rules, every row's reasons, and the gaps.

        A full proof is sought for every row, or for the first `prove`; and the cheapest change for
        the first `changes`.

        `timeout` is for each row. `suggest_for` is the seconds for suggestions; 0 skips them.
        """
        from obx.api import reviews
        from obx.batch.workers import Run

        run = Run(self._context, options_of(self._context, 1, terms, exclude), timeout, n_jobs)
        reviews.report(run, table, path, id_column, suggest_for, progress, prove, changes)

    def graph(
        self,
        table: "TableSource",
        n_jobs: int | None = None,
        *,
        terms: TermKind = "qualified",
        timeout: float | None = TIMEOUT,
    ) -> "rdflib.Graph":
        """The rows in RDF, with their terms and predictions and one explanation each."""
        from obx.api import graphs

        return graphs.graph(self._context, table, terms, timeout, n_jobs)

    def sparql(
        self,
        query: str,
        table: "TableSource",
        n_jobs: int | None = None,
        *,
        terms: TermKind = "qualified",
        timeout: float | None = TIMEOUT,
    ) -> Any:
        """The certain answers of a query over the table's `graph`, under the ontology: a DataFrame
        for SELECT, a Boolean for ASK, and an rdflib graph for CONSTRUCT."""
        from obx.api import graphs

        return graphs.sparql(self._context, query, table, terms, timeout, n_jobs)

    def _read(self, row: Row) -> tuple[Instance, int]:
        instance = read_instance(self._context.space, row)
        return instance, self._context.model.form.predict([instance])[0]

    def _confirm(self, shown: Instance | None, row: Instance | None) -> None:
        if shown is not None:
            confirm(self._context, [shown, *([row] if row else [])])
