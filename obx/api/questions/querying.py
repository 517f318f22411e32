"""Questions in a query language: ExplAIner about the model, and SPARQL about a table."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from obx.api.options import TIMEOUT, Jobs, ReasonMethod, RequiredTable, RowTimeout, Terms, Timeout
from obx.api.questions.question import QuestionGroup
from obx.base.files import StrPath
from obx.base.options import Option

if TYPE_CHECKING:
    import rdflib

    from obx.foil.results import Answers, Truth
    from obx.space.attributes import Category
    from obx.tables.rows import Row


class QueryingQuestions(QuestionGroup):
    def ask(
        self,
        query: StrPath,
        /,
        *,
        over: Annotated[
            Literal["attributes", "terms"], Option("A real model's features.")
        ] = "attributes",
        positive: Annotated[
            "Category | None",
            Option("The class that Pos means in a real model.", "CLASS", syntax="text"),
        ] = None,
        definitions: Annotated[
            StrPath | None,
            Option("Definitions to add to the standard library.", "FILE", syntax="path"),
        ] = None,
        timeout: Timeout = TIMEOUT,
        **bindings: "Row",
    ) -> "Answers | Truth":
        """The answers to a formula such as "AXp(u, x)", or its truth if every variable is bound.

        The features are `over` "attributes" or "terms". A binding is a row, or an earlier answer.
        Pos means the class `positive`: by default the second of two, or else that of the rows.
        """
        from obx.foil.language.queries import read_query
        from obx.foil.real.asking import ask_real

        context = self._context
        index = None if positive is None else context.read_class(positive)
        parsed = read_query(query, definitions)
        return ask_real(
            context.prover(), context.vocabulary, parsed, bindings, over, index, timeout
        )

    def graph(
        self,
        table: RequiredTable,
        n_jobs: Jobs = None,
        *,
        terms: Terms = "qualified",
        timeout: RowTimeout = TIMEOUT,
        method: ReasonMethod = "rule",
    ) -> "rdflib.Graph":
        """The rows in RDF, with their terms, predictions, reasons and one explanation each."""
        from obx.graph.building import whole_graph

        return whole_graph(self._explaining(terms, (), timeout, n_jobs), table, method)

    def sparql(
        self,
        query: str,
        table: RequiredTable,
        n_jobs: Jobs = None,
        *,
        terms: Terms = "qualified",
        timeout: RowTimeout = TIMEOUT,
        method: ReasonMethod = "rule",
    ) -> Any:
        """The certain answers of a query over the table's `graph`, under the ontology: a DataFrame
        for SELECT, a Boolean for ASK, and an rdflib graph for CONSTRUCT."""
        from obx.graph.building import sparql_answers

        return sparql_answers(self._explaining(terms, (), timeout, n_jobs), query, table, method)
