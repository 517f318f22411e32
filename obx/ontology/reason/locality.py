"""Which left-out axioms could matter: those in the ⊥-locality module of a signature.

An axiom is local if it holds once every name outside the signature is read as empty. The module
takes in each axiom that is not, and adds its names to the signature, until nothing changes
(Cuenca Grau, Horrocks, Kazakov and Sattler, "Modular reuse of ontologies", 2008).
"""

from collections import defaultdict
from collections.abc import Iterable

from obx.ontology.tbox import LeftOut, TBox
from obx.ontology.terms import THING, Exists, Named, Role, signature


def left_out_in_module(tbox: TBox, seed: Iterable[str]) -> list[LeftOut]:
    # Each left-out axiom is looked at again whenever a name of its trigger joins the signature.
    waiting: dict[str, list[tuple[frozenset[str], LeftOut]]] = defaultdict(list)
    for axiom in tbox.left_out:
        for needed in axiom.trigger:
            for iri in needed or [THING]:
                waiting[iri].append((needed, axiom))
    found: set[LeftOut] = set()
    names: set[str] = set()
    queue = [THING, *tbox.reflexive, *seed] if waiting else []
    while queue:
        iri = queue.pop()
        if iri in names:
            continue
        names.add(iri)
        # Disjointness is skipped: it joins the module only once all its names are in the signature.
        for term in Named(iri), Exists(Role(iri)), Exists(Role(iri, inverse=True)):
            for sup in tbox.superterms.get(term, ()):
                queue += signature(sup)
        queue += (role.iri for role in tbox.superroles.get(Role(iri), ()))
        for needed, axiom in waiting.get(iri, ()):
            if needed <= names:
                found.add(axiom)
                queue += axiom.signature - names
    return sorted(found)
