"""How deep a formula or an expression is, found without recursion."""

from obx.space.formulas import Arithmetic, Comparison, Expression, Formula, Junction

_Part = Expression | Formula


def is_deeper_than(whole: _Part, levels: int) -> bool:
    level = [whole]
    for _ in range(levels + 1):
        # Keyed by identity, so that a shared part counts once. Hashing a part would recurse.
        below = {id(inner): inner for part in level for inner in _inside(part)}
        if not below:
            return False
        level = list(below.values())
    return True


def _inside(part: _Part) -> tuple[_Part, ...]:
    if isinstance(part, Junction):
        return part.parts
    if isinstance(part, Comparison):
        return part.left, part.right
    return part.operands if isinstance(part, Arithmetic) else ()
