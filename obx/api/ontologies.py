"""The questions that need an ontology and nothing else: `obx rewrite` and `obx classify`."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from obx.base.deadline import Deadline
from obx.base.errors import OntologyError
from obx.base.terminal import escape_controls
from obx.context.setup import Setup
from obx.ontology.query import rewriting, rules, sparql
from obx.ontology.read.loading import load_ontology
from obx.results.base import BaseResult, frozen_result
from obx.results.blocks import Block, Code


@frozen_result
class Listing(BaseResult):
    """A result that is a list of lines, for other programs to read too."""

    @abstractmethod
    def lines(self) -> Iterator[str]: ...

    def _blocks(self) -> Iterator[Block]:
        yield Code("\n".join(self.lines()))


@frozen_result
class Rewriting(Listing):
    """Over bare facts, the `queries` together have the certain answers of the original one."""

    queries: tuple[str, ...]

    def lines(self) -> Iterator[str]:
        return map(escape_controls, self.queries)


@frozen_result
class Classification(Listing):
    """Each class, with each class that is entailed to be above it."""

    subsumptions: tuple[tuple[str, str], ...]

    def lines(self) -> Iterator[str]:
        for below, above in self.subsumptions:
            yield f"{escape_controls(below)}\t{escape_controls(above)}"


def rewrite(path: Path, query: str, setup: Setup, timeout: float | None) -> Rewriting:
    """Part of a rewriting would be a wrong one, so at the time limit this raises `OutOfTime`."""
    ontology = load_ontology([path], **replace(setup, logic="dl-lite").ontology_keywords)
    if sparql.is_sparql(query):
        parsed = sparql.parse_pattern(query, ontology)
    else:
        ontology, problems = rules.admitting_unknown_names(query, ontology)
        for problem in problems:
            warnings.warn(str(problem), stacklevel=2)
        parsed = rules.parse_rule(query, ontology)
    union = rewriting.rewrite(ontology, parsed, Deadline(timeout))
    queries = tuple(member.spell(ontology.lexicon) for member in union)
    return Rewriting(queries=queries, caveats=tuple(ontology.overall_caveats()))


def classify(path: Path, setup: Setup, timeout: float | None) -> Classification:
    """At the time limit this raises `OutOfTime`."""
    ontology = load_ontology([path], **setup.ontology_keywords)
    if ontology.lexicon.has_unread_concepts and not ontology.classes:
        warnings.warn(
            "this is a SKOS thesaurus; --skos reads its concepts as classes", stacklevel=2
        )
    for clash in ontology.clashes([]):
        raise OntologyError(f"{path} is inconsistent: {'; '.join(clash.axioms)}")
    caveats = tuple(ontology.overall_caveats())
    return Classification(
        subsumptions=tuple(ontology.subsumptions(Deadline(timeout))), caveats=caveats
    )
