"""The table of questions, from which the commands are made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from obx.api.options import Exclude, Jobs, RowTimeout, Terms
from obx.base.files import StrPath

if TYPE_CHECKING:
    from obx.batch.workers import Run
    from obx.context.context import Context
    from obx.context.inputs import Inputs
    from obx.explain.options import ExplainOptions
    from obx.records.folders import RecordFolder

HelpHeading = Literal["Set up", "Explain a decision", "Review a model", "Validate a model"]
Arguments = Mapping[str, Any]
Method = TypeVar("Method", bound=Callable[..., Any])


class QuestionGroup:
    """Some of the methods of `Explainer`, which sets these two attributes."""

    _context: "Context"
    _inputs: "Inputs"

    def _recorder(self, folder: StrPath | None) -> "RecordFolder | None":
        from obx.records.folders import RecordFolder

        return None if folder is None else RecordFolder(self._inputs, self._context, folder)

    def _explaining(
        self, terms: Terms, exclude: Exclude, timeout: RowTimeout, n_jobs: Jobs
    ) -> "Run[ExplainOptions]":
        """The run that finds one explanation for each row of a table."""
        from obx.batch.workers import Run
        from obx.explain.options import explain_options

        return Run(self._context, explain_options(self._context, terms, exclude), timeout, n_jobs)


@dataclass(frozen=True)
class Question:
    """A method of `Explainer`, with what a command must know of it. See `question`."""

    method: Callable[..., Any]
    heading: HelpHeading
    summary: str
    needs_data: Callable[[Arguments, bool], bool]
    is_recordable: bool
    works_without_proofs: bool
    for_table: Callable[..., Any] | None

    @property
    def name(self) -> str:
        return self.method.__name__

    @property
    def writes_file(self) -> bool:
        """Whether it gives no result, and writes to its argument `path` instead."""
        return signature(self.method).return_annotation is None


def question(
    heading: HelpHeading,
    summary: str,
    *,
    needs_data: Callable[[Arguments, bool], bool] = lambda options, has_row: True,
    is_recordable: bool = False,
    works_without_proofs: bool = False,
    for_table: Callable[..., Any] | None = None,
) -> Callable[[Method], Method]:
    """Make a method a command too, listed by `obx --help` under a heading with its summary.

    Reading a table takes time, so `needs_data` can tell a command when the data would change
    nothing. A question about one row can be asked of a whole table, if `for_table` turns its
    options into those of a `Run`. One that `is_recordable` is a route of the service too.
    """

    def declare(method: Method) -> Method:
        vars(method)["question"] = Question(
            method, heading, summary, needs_data, is_recordable, works_without_proofs, for_table
        )
        return method

    return declare


def questions_of(explainer: type[QuestionGroup]) -> list[Question]:
    """The questions of all its groups, in the order in which they are written."""
    members = (member for group in explainer.__mro__ for member in vars(group).values())
    return [member.question for member in members if hasattr(member, "question")]
