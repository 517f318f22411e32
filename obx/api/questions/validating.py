"""A validator's questions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from obx.api.options import (
    LONG_TIMEOUT,
    TIMEOUT,
    By,
    Names,
    OptionalRow,
    OptionalTable,
    Timeout,
    Where,
)
from obx.api.questions.question import QuestionGroup, question
from obx.base.errors import QueryError
from obx.base.options import Option, listed_names
from obx.base.waiting import time_limit

if TYPE_CHECKING:
    from obx.space.attributes import Category
    from obx.validate.comparison.result import Difference
    from obx.validate.monotonicity.result import Monotonicity
    from obx.validate.sensitivity.result import Sensitivity
    from obx.validate.verification import Verdict


class ValidatingQuestions(QuestionGroup):
    @question(
        "Validate a model",
        "Prove or refute that a query guarantees a prediction.",
        is_recordable=True,
    )
    def verify(
        self,
        row: OptionalRow = None,
        query: Annotated[
            str | None,
            Option("Terms and [conditions] with and, or, not; a rule or SPARQL.", is_required=True),
        ] = None,
        *,
        prediction: Annotated[
            "Category | None", Option("Verify a policy, with no row.", "CLASS", syntax="text")
        ] = None,
        timeout: Timeout = TIMEOUT,
    ) -> "Verdict":
        """Does the query guarantee the row's prediction? Or, as a policy, `prediction`?"""
        from obx.spec.queries import parse_query
        from obx.validate.verification import verify

        if not isinstance(query, str) or (row is None) == (prediction is None):
            raise QueryError(
                "verify needs a query as text, and either a row (--instance, or --data with --row) "
                "or a prediction"
            )
        context = self._context
        with time_limit(timeout) as deadline:
            parsed = parse_query(query, context.vocabulary)
            if row is None:
                return verify(context, parsed, context.read_class(prediction), None, deadline)
            instance = context.read_row(row)
            return verify(context, parsed, context.predict(instance), instance, deadline)

    @question(
        "Validate a model",
        "Can these attributes alone change a row's prediction, or any?",
        needs_data=lambda options, has_row: not has_row,
        works_without_proofs=True,
    )
    def sensitivity(
        self,
        attributes: Annotated[Names, Option("The attributes, or terms.", "A,B", syntax="names")],
        row: OptionalRow = None,
        *,
        timeout: Timeout = TIMEOUT,
        table: OptionalTable = None,
        by: By = None,
    ) -> "Sensitivity":
        """Can these attributes alone change the row's prediction? With no row: any prediction?

        A term stands for every attribute that it depends on. With a `table`, also the rows whose
        class they can change, counted `by` attributes, terms or columns; by default, by these.
        """
        from obx.validate.sensitivity.result import sensitivity

        context = self._context
        if table is not None and row is not None:
            raise QueryError("give either a row or a table")
        if table is None and by:
            raise QueryError("by= is for a table")
        names = listed_names(attributes)
        groups = [own for own in names if not context.space.set_named(own)] if by is None else by
        instance = None if row is None else context.read_row(row)
        with time_limit(timeout) as deadline:
            return sensitivity(context, names, instance, deadline, table, listed_names(groups))

    @question(
        "Validate a model",
        "Prove or refute that a score only rises, or only falls, with an attribute.",
        works_without_proofs=True,
    )
    def monotone(
        self,
        attribute: Annotated[str, Option("The attribute that rises, or a term.", "NAME")],
        direction: Annotated[str, Option("Of the score: increasing or decreasing.")] = "increasing",
        prediction: Annotated[
            "Category | None", Option("Whose score; the last by default.", "CLASS", syntax="text")
        ] = None,
        *,
        where: Where = None,
        order: Annotated[
            "Sequence[Category] | None",
            Option("Categories, the lowest first.", "A,B", syntax="names"),
        ] = None,
        timeout: Timeout = TIMEOUT,
    ) -> "Monotonicity":
        """With all else equal, does the score of `prediction` only rise as the attribute does?

        The class is the last by default. `where` is a query that both instances meet. `order` lists
        categories, the lowest first. A missing value has no place in the order. A term rises where
        the attributes behind it change so that an instance gains it.
        """
        from obx.validate.monotonicity.arguments import read_claim
        from obx.validate.monotonicity.result import monotone

        context = self._context
        with time_limit(timeout) as deadline:
            claim = read_claim(context, attribute, direction, prediction, where, order, deadline)
            return monotone(context, claim, str(attribute), where, deadline)

    @question(
        "Validate a model",
        "Can two models disagree? With --data, on which rows do they?",
        needs_data=lambda options, has_row: False,
        works_without_proofs=True,
    )
    def compare(
        self,
        new_model: Annotated[Any, Option("The model to compare with.", "FILE", syntax="path")],
        where: Where = None,
        table: OptionalTable = None,
        *,
        timeout: Timeout = LONG_TIMEOUT,
    ) -> "Difference":
        """Can another model disagree with this one, at all or `where` a query holds?

        It is read with this one's options; for others, pass an Explainer of it. With a `table`,
        also the rows that change class, rules for them, and which old explanations still hold.
        If either model has no proofs, the answer is measured.
        """
        from obx.validate.comparison.comparable import contexts_of
        from obx.validate.comparison.result import compare

        if isinstance(new_model, QuestionGroup):
            old, new = self._context, new_model._context
        else:
            old, new = contexts_of(self._context, self._inputs.sources, new_model, table)
        with time_limit(timeout) as deadline:
            return compare(old, new, where, table, deadline)
