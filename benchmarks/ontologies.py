"""Rewriting the REQUIEM queries, and loading and explaining with 100,000 classes.

Run as `python -m benchmarks.ontologies`. The queries are read from ../shared/rewriting.
"""

import csv
import multiprocessing
import random
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import obx
from obx.ontology.loading import load_ontology
from obx.ontology.rewriting import rewrite
from obx.ontology.rules import admitting_unknown_names, parse_rule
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


def write_case(folder, classes):
    """A labelled tree with five children a class; every tenth class has an existential too."""
    with (folder / "big.owl").open("w") as file:
        file.write(f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xmlns:owl="{OWL}" ')
        file.write('xml:base="https://example.org/big">\n')
        for n in range(classes):
            file.write(f'<owl:Class rdf:about="#C{n}">')
            file.write(f'<rdfs:label xml:lang="en">finding number {n}</rdfs:label>')
            file.write(f'<rdfs:subClassOf rdf:resource="#C{n // 5}"/>')
            if n % 10 == 9:
                file.write(
                    '<rdfs:subClassOf><owl:Restriction><owl:onProperty rdf:resource="#site"/>'
                    f'<owl:someValuesFrom rdf:resource="#C{n // 3}"/>'
                    "</owl:Restriction></rdfs:subClassOf>"
                )
            file.write("</owl:Class>\n")
        file.write("</rdf:RDF>\n")
    heads = random.Random(0).sample(range(classes // 2, classes), MAPPINGS)
    lines = ['ontology "big.owl"', *(f"attribute a{n}: integer 0..9" for n in range(10))]
    lines += (f"a{n % 10} >= {n // 10 + 3} -> C{head}" for n, head in enumerate(heads))
    (folder / "big.obx").write_text("\n".join(lines))
    (folder / "big.rule").write_text("a0 >= 4 and a1 >= 3 or a2 >= 5 and (a3 >= 3 or a4 >= 6)")


def measure(folder):
    start = time.process_time()
    explainer = obx.Explainer(folder / "big.rule", obx.load_spec(folder / "big.obx"))
    loading, rng, seconds = time.process_time() - start, random.Random(0), []
    while len(seconds) < 30:
        row = {f"a{n}": rng.randint(3, 9) for n in range(10)}
        start = time.process_time()
        explainer.explain(row, limit=1).to_dict()
        seconds.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return loading, peak / (2**20 if sys.platform == "darwin" else 2**10), seconds


def large_ontologies():
    print(
        "| classes | load | peak memory | first explanation | median of 30 |\n" + "|---" * 5 + "|"
    )
    for classes in 100, 100_000:
        # A process of its own, so that the peak memory is this case's.
        with (
            tempfile.TemporaryDirectory() as name,
            multiprocessing.get_context("spawn").Pool(1) as pool,
        ):
            write_case(Path(name), classes)
            loading, megabytes, seconds = pool.apply(measure, [Path(name)])
        first, median = 1000 * seconds[0], 1000 * statistics.median(seconds)
        print(
            f"| {classes:,} | {loading:.1f} s | {megabytes:.0f} MB | {first:.1f} ms "
            f"| {median:.1f} ms |"
        )


if __name__ == "__main__":
    print("Times are CPU time.\n")
    large_ontologies()
    print()
    if REQUIEM.is_dir():
        rewritings()
    else:
        print("The rewritings are skipped: ../shared/rewriting is not beside this checkout.")
