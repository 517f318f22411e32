"""What `obx check` says of the axioms and imports that were left out of the ontology."""

from collections.abc import Iterator
from itertools import groupby

from obx.ontology.tbox import LeftOut
from obx.ontology.terms import signature
from obx.review.checks import Remark
from obx.spec.spec import Spec

_MOST_AXIOMS = 20


def about_ontology(spec: Spec) -> Iterator[Remark]:
    """One remark for each kind of axiom: a warning if some could bear on the mapped terms."""
    ontology = spec.ontology
    for caveat in ontology.import_caveats:
        yield Remark("warning", "import", caveat.message)
    for caveat in *spec.range_caveats, *spec.declared_caveats:
        yield Remark("warning" if caveat.kind == "axiom" else "note", caveat.kind, caveat.message)
    names = (iri for head in spec.heads for iri in signature(head))
    relevant = set(ontology.left_out_about(names))
    for kind, group in groupby(ontology.left_out, lambda axiom: axiom.kind):
        # Assertions give the individuals of `R value x` their classes.
        if kind != "assertion" or not spec.has_values:
            yield _about_axioms(kind, list(group), relevant)


def _about_axioms(kind: str, axioms: list[LeftOut], relevant: set[LeftOut]) -> Remark:
    """List every relevant axiom, and then others while there is room."""
    marked = [f"* {axiom.text}" for axiom in axioms if axiom in relevant]
    others = [axiom.text for axiom in axioms if axiom not in relevant]
    bearing = f"{len(marked):,} (marked *)" if marked else "none"
    heading = f"axioms left out ({kind}): {len(axioms):,}; {bearing} could bear on the terms"
    room = max(0, _MOST_AXIOMS - len(marked))
    lines = [heading, *marked, *others[:room]]
    if len(others) > room:
        lines.append(f"and {len(others) - room:,} more")
    return Remark("warning" if marked else "note", "left_out", "\n".join(lines))
