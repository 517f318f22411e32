"""Refusing a specification under which every explanation would hold for the wrong reason."""

import warnings
from collections import defaultdict
from dataclasses import dataclass

from obx.base.deadline import Deadline, Undecided, raise_if_cancelled
from obx.base.errors import InconsistentSpecError, Problem, SpecError
from obx.ontology.reason.consistency import Clash
from obx.ontology.terms import BOTTOM, Term
from obx.prove.instances import InstanceSolver
from obx.solvers.deletion import delete_needless
from obx.space.attributes import Instance
from obx.space.formulas import holds
from obx.space.space import Space
from obx.space.spelling import spell_instance
from obx.spec.mapping import Mapping
from obx.spec.spec import Spec

MAX_SECONDS = 60
FALLING_BACK = "Until then, the axioms beyond DL-Lite_R are left out, and are listed as caveats."


@dataclass(frozen=True)
class Contradiction:
    """The `witness` gets the terms of the `clash` from the mappings that have `fired`."""

    spec: Spec
    witness: Instance
    fired: list[Mapping]
    clash: Clash

    def error(self) -> InconsistentSpecError:
        lines = [
            "the specification is inconsistent: the ontology forbids the terms of this instance",
            f"  {spell_instance(self.spec.space, self.witness)}",
        ]
        if self.fired:
            lines.append("It gets them from")
        for mapping in self.fired:
            lines.append(f"  {mapping.origin}: {mapping.written}")
        lines += ["and the ontology says", *(f"  {axiom}" for axiom in self.clash.axioms)]
        if self.fired:
            lines.append("Mend a mapping or an axiom, or rule such instances out with “assume”.")
        place = self.fired[0].condition.place if self.fired else None
        return InconsistentSpecError(Problem("\n".join(lines), place))


def require_consistent(spec: Spec) -> Spec:
    """Raise unless it is proved that some instance exists, and that none has terms that clash.
    If they clash only by axioms beyond DL-Lite_R, warn, and give the specification without
    those."""
    deadline = Deadline(MAX_SECONDS)
    try:
        refuse_if_inconsistent(spec, deadline)
        if contradiction := contradiction_by_rules(spec, deadline):
            if any(mapping.names_terms for mapping in spec.mappings):
                raise contradiction.error()
            warnings.warn(f"{contradiction.error()}\n{FALLING_BACK}", stacklevel=4)
            return spec.in_dl_lite
        return spec
    except Undecided as undecided:
        raise_if_cancelled()
        raise SpecError(
            f"{spec.source}: obx could not decide whether this specification is consistent: "
            f"{undecided}; simplify its arithmetic"
        ) from None


def refuse_if_inconsistent(spec: Spec, deadline: Deadline) -> None:
    instances = InstanceSolver(spec.space)
    if not instances.exists([], deadline):
        raise _impossible_assumptions(spec.space, deadline)
    if contradiction := contradiction_in_dl_lite(spec, instances, deadline):
        raise contradiction.error()


def contradiction_by_rules(spec: Spec, deadline: Deadline) -> Contradiction | None:
    impossible = spec.facts.get(BOTTOM) if spec.ontology.has_rules else None
    if not impossible or not (witness := InstanceSolver(spec.space).find([impossible], deadline)):
        return None
    fired = spec.fired_by(witness)
    heads, axioms = spec.ontology.why_from(list(fired), BOTTOM)
    clash = Clash(tuple(heads), lambda: axioms)
    return Contradiction(spec, witness, [fired[head] for head in heads], clash)


def _impossible_assumptions(space: Space, deadline: Deadline) -> SpecError:
    instances, needed = InstanceSolver(Space(space.attributes)), list(space.assumptions)
    delete_needless(needed, lambda rest, _: not instances.find([a.formula for a in rest], deadline))
    lines = "".join(f"\n  line {a.place and a.place.line}: assume {a.text}" for a in needed)
    return SpecError(Problem(f"no instance satisfies these assumptions:{lines}", needed[0].place))


def contradiction_in_dl_lite(
    spec: Spec, instances: InstanceSolver, deadline: Deadline
) -> Contradiction | None:
    mappings: dict[Term, list[Mapping]] = defaultdict(list)
    for mapping in spec.mappings:
        for head in mapping.heads:
            mappings[head].append(mapping)
    literals: dict[Term, int] = {}
    for clash in spec.ontology.clashes(spec.heads):
        for head in clash.heads:
            if head not in literals:
                fires = [instances.literal(m.condition.formula) for m in mappings[head]]
                literals[head] = instances.any_of(fires)
        together = [literals[head] for head in clash.heads]
        if instances.exists(together, deadline) and (
            witness := instances.solve(together, deadline)
        ):
            fired = [
                next(m for m in mappings[head] if holds(m.condition.formula, witness))
                for head in clash.heads
            ]
            return Contradiction(spec, witness, fired, clash)
    return None
