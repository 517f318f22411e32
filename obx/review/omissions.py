"""What `obx check` says of the axioms and imports that were left out of the ontology."""

from collections.abc import Iterator
from itertools import groupby

from obx.ontology.terms import signature
from obx.review.checks import Remark
from obx.spec.spec import Spec

_MOST_AXIOMS = 20


def about_ontology(spec: Spec) -> Iterator[Remark]:
    """One remark for each kind of axiom: a warning if some could bear on the mapped terms."""
    ontology = spec.ontology
    for caveat in ontology.import_caveats:
        yield Remark("warning", "import", caveat.message)
    for caveat in spec.range_caveats:
        yield Remark("warning", caveat.kind, caveat.message)
    names = (iri for head in spec.heads for iri in signature(head))
    relevant = set(ontology.left_out_about(names))
    for kind, group in groupby(ontology.left_out, lambda axiom: axiom.kind):
        axioms = sorted(group, key=lambda axiom: axiom not in relevant)
        marked = sum(axiom in relevant for axiom in axioms)
        bearing = f"{marked:,} (marked *)" if marked else "none"
        lines = [f"axioms left out ({kind}): {len(axioms):,}; {bearing} could bear on the terms"]
        shown = axioms[: max(marked, _MOST_AXIOMS)]
        lines += (f"{'* ' if axiom in relevant else ''}{axiom.text}" for axiom in shown)
        if len(axioms) > len(shown):
            lines.append(f"and {len(axioms) - len(shown):,} more")
        yield Remark("warning" if marked else "note", "left_out", "\n".join(lines))
