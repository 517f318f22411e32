"""Which layer of the language a formula is in, and what keeps it out of the cheaper ones.

The layers are those of the ExplAIner paper: atomic (§4.1), quantified (§4.2), ExplAIner (§4.3) and
Opt-FOIL (§5.2). They are judged with negations pushed inwards, and ∧ and ∨ of quantified-layer
formulas count as that layer, since their quantifiers can be moved to the front.
"""

from collections.abc import Callable, Iterable
from typing import Literal

from obx.base.errors import Problem
from obx.foil.formulas import (
    And,
    Existential,
    Formula,
    Minimal,
    Or,
    Reach,
    Universal,
    is_atomic,
    negation,
    subformulas,
)
from obx.foil.predicates import is_guarded

Layer = Literal["atomic", "quantified", "Opt-FOIL", "ExplAIner", "FOIL"]

# These hold for a fixed query, on models whose AllPos and AllNeg take polynomial time.
COSTS: dict[Layer, str] = {
    "atomic": "evaluation is in P, whatever the model",
    "quantified": "evaluation is in NP, and computing an answer in FP^NP",
    "Opt-FOIL": "evaluation is in the Boolean hierarchy, and computing an answer in FP^NP",
    "ExplAIner": "evaluation is in the Boolean hierarchy; computing an answer may be Σ2P-hard",
    "FOIL": "evaluation may be hard for any level of the polynomial hierarchy",
}


def layer_of(formula: Formula, ordered: bool = True) -> tuple[Layer, dict[Layer, Problem]]:
    """The cheapest layer, and an obstacle to each cheaper one.

    `ordered` is whether the order of an outermost `min` is known to be a strict partial order.
    """
    checks: dict[Layer, Callable[[Formula], Problem | None]] = {
        "atomic": _outside_atomic,
        "quantified": _outside_quantified,
        "Opt-FOIL": lambda formula: _outside_opt_foil(formula, ordered),
        "ExplAIner": _outside_explainer,
    }
    obstacles: dict[Layer, Problem] = {}
    for layer, check in checks.items():
        obstacle = check(formula)
        if obstacle is None:
            return layer, obstacles
        obstacles[layer] = obstacle
    return "FOIL", obstacles


def _outside_atomic(formula: Formula) -> Problem | None:
    for part in subformulas(formula):
        if isinstance(part, Reach):
            return Problem("this asks about the model", part.place)
    return None


def _outside_quantified(formula: Formula) -> Problem | None:
    if is_atomic(formula):
        return None
    if isinstance(formula, Minimal):
        return Problem("min compares with every other partial instance", formula.place)
    if isinstance(formula, Universal) and not is_guarded(formula.name, formula.refutation):
        message = "this is universal, asks about the model, and is not guarded by Single"
        return Problem(message, formula.place)
    return _first_obstacle(map(_outside_quantified, formula.children))


def _outside_opt_foil(formula: Formula, ordered: bool) -> Problem | None:
    if not isinstance(formula, Minimal):
        return Problem("the query is not one min[…, …]")
    if obstacle := _outside_atomic(formula.order):
        return Problem("the order asks about the model", obstacle.place)
    if not ordered:
        return Problem("the order is not proved to be a strict partial order", formula.place)
    return _outside_quantified(formula.body)


def _outside_explainer(formula: Formula) -> Problem | None:
    if isinstance(formula, Minimal):
        return _outside_explainer(formula.expansion)
    if isinstance(formula, And | Or):
        return _first_obstacle(map(_outside_explainer, formula.parts))
    direct = _outside_quantified(formula)
    negated = _outside_quantified(negation(formula))
    if direct is None or negated is None:
        return None
    inner = direct if isinstance(formula, Existential) else negated
    return Problem("unguarded quantifiers alternate here", inner.place)


def _first_obstacle(obstacles: Iterable[Problem | None]) -> Problem | None:
    return next(filter(None, obstacles), None)
