"""Rewriting the REQUIEM queries, and loading and explaining with 100,000 classes.

Run as `python -m benchmarks.ontologies`. The queries are read from ../shared/rewriting.
"""

import csv
import random
import tempfile
import time
from pathlib import Path

import obx
from benchmarks.measuring import duration, heading, in_own_process, line, spread, timed
from obx.ontology.query.rewriting import rewrite
from obx.ontology.query.rules import admitting_unknown_names, parse_rule
from obx.ontology.read.loading import load_ontology
from obx.ontology.terms import OWL, RDF, RDFS

REQUIEM = Path(__file__).parents[2] / "shared" / "rewriting"
MAPPINGS = 50


def rewritings():
    print("| ontology | sizes as published | Q1 | Q2 | Q3 | Q4 | Q5 |\n|---|---|" + "---|" * 5)
    with (REQUIEM / "sizes.csv").open() as file:
        sizes = {(row["ontology"], row["query"]): int(row["size"]) for row in csv.DictReader(file)}
    for name in dict.fromkeys(name for name, _ in sizes):
        loaded, cells, right = load_ontology([REQUIEM / f"{name}.owl"]), [], 0
        for number, text in enumerate((REQUIEM / f"{name}.txt").read_text().splitlines(), 1):
            start = time.process_time()
            ontology, _ = admitting_unknown_names(text, loaded)
            size = len(rewrite(ontology, parse_rule(text, ontology)))
            cells.append(f"{size:,} in {time.process_time() - start:.2f} s")
            right += size == sizes[name, f"Q{number}"]
        print(f"| {name} | {right} of {len(cells)} | {' | '.join(cells)} |")


def write_case(folder, classes, defined):
    """A labelled tree with five children a class; every tenth class has an existential too, and is
    perhaps `defined` by it and its parent."""
    with (folder / "big.owl").open("w") as file:
        file.write(f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xmlns:owl="{OWL}" ')
        file.write('xml:base="https://example.org/big">\n')
        for n in range(classes):
            file.write(f'<owl:Class rdf:about="#C{n}">')
            file.write(f'<rdfs:label xml:lang="en">finding number {n}</rdfs:label>')
            file.write(f'<rdfs:subClassOf rdf:resource="#C{n // 5}"/>')
            if n % 10 == 9:
                link = (
                    '<owl:Restriction><owl:onProperty rdf:resource="#site"/>'
                    f'<owl:someValuesFrom rdf:resource="#C{n // 3}"/></owl:Restriction>'
                )
                definition = (
                    "<owl:equivalentClass><owl:Class>"
                    '<owl:intersectionOf rdf:parseType="Collection">'
                    f'<rdf:Description rdf:about="#C{n // 5}"/>{link}'
                    "</owl:intersectionOf></owl:Class></owl:equivalentClass>"
                )
                file.write(definition if defined else f"<rdfs:subClassOf>{link}</rdfs:subClassOf>")
            file.write("</owl:Class>\n")
        file.write("</rdf:RDF>\n")
    heads = random.Random(0).sample(range(classes // 2, classes), MAPPINGS)
    lines = ['ontology "big.owl"', *(f"attribute a{n}: integer 0..9" for n in range(10))]
    lines += (f"a{n % 10} >= {n // 10 + 3} -> C{head}" for n, head in enumerate(heads))
    (folder / "big.obx").write_text("\n".join(lines))
    (folder / "big.rule").write_text("a0 >= 4 and a1 >= 3 or a2 >= 5 and (a3 >= 3 or a4 >= 6)")


def measure(folder):
    explainer, loading = timed(obx.Explainer, folder / "big.rule", folder / "big.obx")
    rng = random.Random(0)
    rows = [{f"a{n}": rng.randint(3, 9) for n in range(10)} for _ in range(30)]
    return duration(loading), *spread([timed(explainer.explain, row, 1)[1] for row in rows])


def large_ontologies():
    heading("classes", "load", "explanation, median of 30", "worst", "memory")
    for classes, defined in (100, False), (100_000, False), (100_000, True):
        with tempfile.TemporaryDirectory() as name:
            write_case(Path(name), classes, defined)
            cells, peak = in_own_process(measure, Path(name))
        line(f"{classes:,}{', a tenth defined' * defined}", *cells, f"{peak:.0f} MB")


if __name__ == "__main__":
    large_ontologies()
    print()
    if REQUIEM.is_dir():
        rewritings()
    else:
        print("The rewritings are skipped: ../shared/rewriting is not beside this checkout.")
