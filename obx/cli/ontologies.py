"""`obx rewrite` and `obx classify`, which need an ontology and nothing else."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from obx.base.deadline import Deadline, OutOfTime
from obx.base.errors import OntologyError
from obx.base.terminal import escape_controls
from obx.cli import options
from obx.cli.output import NO_ANSWER, Format, tell

OntologyFile = Annotated[Path, Argument(metavar="ONTOLOGY", help="An ontology, in any syntax.")]


Timeout = Annotated[float, Option(metavar="SECONDS", min=0, help="The time limit.")]


@contextmanager
def _within(timeout: float) -> Iterator[Deadline]:
    try:
        yield Deadline(timeout)
    except OutOfTime as out_of_time:
        tell(f"no answer: {out_of_time}")
        raise typer.Exit(NO_ANSWER) from None


def rewrite(
    path: OntologyFile,
    query: Annotated[str, Option(help="A rule such as Q(?x) <- r(?x,?y), A(?y), or SPARQL.")],
    timeout: Timeout = 600,
    form: options.OutputFormat = Format.TEXT,
    language: options.Language = "en",
    ignore_missing_imports: options.IgnoreMissingImports = False,
) -> None:
    """Rewrite a conjunctive query into the minimal union that needs no reasoning."""
    from obx.explain.records import FORMAT
    from obx.ontology.query import rewriting, rules, sparql
    from obx.ontology.read.loading import load_ontology

    ontology = load_ontology(
        [path], language=language, ignore_missing_imports=ignore_missing_imports, logic="dl-lite"
    )
    if sparql.is_sparql(query):
        parsed = sparql.parse_pattern(query, ontology)
    else:
        ontology, warnings = rules.admitting_unknown_names(query, ontology)
        for warning in warnings:
            tell(f"warning: {warning}")
        parsed = rules.parse_rule(query, ontology)
    with _within(timeout) as deadline:
        union = rewriting.rewrite(ontology, parsed, deadline)
    lines = [member.spell(ontology.lexicon) for member in union]
    caveats = ontology.overall_caveats()
    if form == Format.JSON:
        record = {"format": FORMAT, "queries": lines, "caveats": list(map(vars, caveats))}
        typer.echo(json.dumps(record))
    else:
        typer.echo(escape_controls("\n".join(lines)))
        for caveat in caveats:
            tell(f"warning: {caveat.message}")


def classify(
    path: OntologyFile,
    timeout: Timeout = 600,
    form: options.OutputFormat = Format.TEXT,
    ignore_missing_imports: options.IgnoreMissingImports = False,
    logic: options.Logic = "horn",
    skos: options.Skos = False,
) -> None:
    """List each class with each class that is entailed to be above it."""
    from obx.explain.records import FORMAT
    from obx.ontology.read.loading import load_ontology

    ontology = load_ontology(
        [path], ignore_missing_imports=ignore_missing_imports, logic=logic, skos=skos
    )
    if ontology.lexicon.has_unread_concepts and not ontology.classes:
        tell("warning: this is a SKOS thesaurus; --skos reads its concepts as classes")
    for clash in ontology.clashes([]):
        raise OntologyError(f"{path} is inconsistent: {'; '.join(clash.axioms)}")
    caveats = ontology.overall_caveats()
    with _within(timeout) as deadline:
        pairs = list(ontology.subsumptions(deadline))
    if form == Format.JSON:
        record = {"format": FORMAT, "subsumptions": pairs, "caveats": list(map(vars, caveats))}
        typer.echo(json.dumps(record))
    else:
        sys.stdout.writelines(
            f"{escape_controls(sub)}\t{escape_controls(sup)}\n" for sub, sup in pairs
        )
        for caveat in caveats:
            tell(f"warning: {caveat.message}")
