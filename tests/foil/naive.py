"""A brute-force evaluator, written straight from the definitions, and random formulas for it.

A formula here is a pair: its text, and a function of a world and the variables' values.
"""

import re
from dataclasses import dataclass
from functools import cache
from itertools import product


def subsumed(x, y):
    return all(a is None or a == b for a, b in zip(x, y, strict=True))


def size(x):
    return sum(a is not None for a in x)


def distance(x, y):
    return sum(a != b for a, b in zip(x, y, strict=True))


def outside(mask, x):
    return tuple(a for hidden, a in zip(mask, x, strict=True) if hidden is None)


def spelled(x):
    return "".join("_" if a is None else str(a) for a in x)


class World:
    """`instances` are pairs of the features' values and whether the class is positive."""

    def __init__(self, instances):
        self.classes = {}
        for values, positive in instances:
            for partial in product(*((None, value) for value in values)):
                self.classes.setdefault(partial, set()).add(positive)
        self.partials = list(self.classes)
        self.full = [x for x in self.partials if None not in x]

    @staticmethod
    def of_table(table):
        dimension = len(table).bit_length() - 1
        instances = product((0, 1), repeat=dimension)
        is_positive = [bit == "1" for bit in table]
        return World(zip(instances, is_positive, strict=True))

    def named(self, name, u):
        """All answers to one of the ten named queries."""
        own = self.classes[u]
        if len(own) > 1:
            return []
        parts = [x for x in self.partials if subsumed(x, u)]
        weak = [x for x in parts if self.classes[x] == own]
        contrastive = [x for x in parts if self.classes[x] != own]
        same = [x for x in self.full if self.classes[x] == own]
        different = [x for x in self.full if self.classes[x].isdisjoint(own)]
        minimal = [x for x in weak if not any(y != x and subsumed(y, x) for y in weak)]
        singles = [x for x in parts if size(x) == 1]
        return {
            "wAXp": weak,
            "wCXp": contrastive,
            "AXp": minimal,
            "mAXp": _least(weak, size),
            "CXp": [x for x in contrastive if sum(subsumed(x, y) for y in contrastive) == 1],
            "mCXp": _least(contrastive, lambda x: -size(x)),
            "MCR": _least(different, lambda x: distance(u, x)),
            "MCA": _least(same, lambda x: -distance(u, x)),
            "NF": [x for x in singles if all(subsumed(x, y) for y in weak)],
            "RF": [x for x in singles if any(subsumed(x, y) for y in minimal)],
        }[name]


NAMED = ("wAXp", "wCXp", "AXp", "mAXp", "CXp", "mCXp", "MCR", "MCA", "NF", "RF")


def _least(candidates, cost):
    lowest = min(map(cost, candidates), default=None)
    return [x for x in candidates if cost(x) == lowest]


@dataclass(frozen=True)
class Formula:
    text: str
    holds: object
    free: frozenset


ATOMIC = {
    "{} ⊆ {}": subsumed,
    "{} < {}": lambda x, y: x != y and subsumed(x, y),
    "{} ⊃ {}": lambda x, y: x != y and subsumed(y, x),
    "{} = {}": lambda x, y: x == y,
    "{} != {}": lambda x, y: x != y,
    "{} ⪯ {}": lambda x, y: size(x) <= size(y),
    "{} ≺ {}": lambda x, y: size(x) < size(y),
    "size({}) = size({})": lambda x, y: size(x) == size(y),
    "size({}) >= 2": lambda x: size(x) >= 2,
    "Full({})": lambda x: None not in x,
    "Undef({})": lambda x: size(x) == 0,
    "Single({})": lambda x: size(x) == 1,
    "Pr({}, {})": lambda x, y: subsumed(x, y) and size(y) == size(x) + 1,
    "MaxRel({}, {})": lambda x, y: [a is None for a in x] == [b is None for b in y],
    "GLB({}, {}, {})": lambda x, y, z: z == tuple(a if a == b else None for a, b in zip(x, y)),  # noqa: B905
    "LEH({}, {}, {})": lambda x, y, z: None not in x + y + z and distance(x, y) <= distance(x, z),
}
MODEL = {
    "AllPos({})": lambda world, x: world.classes[x] == {True},
    "AllNeg({})": lambda world, x: world.classes[x] == {False},
    "Pos({})": lambda world, x: None not in x and world.classes[x] == {True},
}
CONNECTIVES = {
    "and": lambda a, b: a() and b(),
    "∧": lambda a, b: a() and b(),
    "or": lambda a, b: a() or b(),
    "->": lambda a, b: not a() or b(),
    "↔": lambda a, b: a() == b(),
}
ORDERS = {
    "y ⊂ z": lambda u, y, z: y != z and subsumed(y, z),
    "z ⊂ y": lambda u, y, z: y != z and subsumed(z, y),
    "y ≺ z": lambda u, y, z: size(y) < size(z),
    "y ≻ z": lambda u, y, z: size(y) > size(z),
    "Closer[u](y, z)": lambda u, y, z: None not in u + y + z and distance(u, y) < distance(u, z),
    "Closer[u](z, y)": lambda u, y, z: None not in u + y + z and distance(u, y) > distance(u, z),
    "SubsetOutside[u](y, z)": lambda u, y, z: ORDERS["y ⊂ z"](u, outside(u, y), outside(u, z)),
    "SubsetOutside[u](z, y)": lambda u, y, z: ORDERS["z ⊂ y"](u, outside(u, y), outside(u, z)),
    "y ⊆ u and not z ⊆ u": lambda u, y, z: subsumed(y, u) and not subsumed(z, u),
    "exists w (y ⊂ w and w ⊂ z)": lambda u, y, z: subsumed(y, z) and size(z) > size(y) + 1,
}


def atom(random, names, model):
    if model and random.random() < 0.4:
        text, test = random.choice(list(MODEL.items()))
        name = random.choice(names[-2:])
        return Formula(
            text.format(name), lambda world, values: test(world, values[name]), frozenset([name])
        )
    text, test = random.choice(list(ATOMIC.items()))
    arguments = [names[-1], *random.choices(names, k=text.count("{}") - 1)]
    random.shuffle(arguments)
    return Formula(
        text.format(*arguments),
        lambda world, values: test(*(values[a] for a in arguments)),
        frozenset(arguments),
    )


def negated(a):
    return Formula(f"not ({a.text})", lambda world, values: not a.holds(world, values), a.free)


def joined(sign, a, b):
    def holds(world, values):
        return CONNECTIVES[sign](lambda: a.holds(world, values), lambda: b.holds(world, values))

    return Formula(f"({a.text}) {sign} ({b.text})", holds, a.free | b.free)


def quantified(word, name, body):
    free = sorted(body.free - {name})

    @cache
    def holds(world, *free_values):
        given = dict(zip(free, free_values, strict=True))
        results = (body.holds(world, given | {name: x}) for x in world.partials)
        return any(results) if word == "exists" else all(results)

    text = f"{word} {name} ({body.text})"
    return Formula(
        text, lambda world, values: holds(world, *(values[name] for name in free)), frozenset(free)
    )


def first_order(random, names, quantifiers, model, depth=3):
    """A random formula. It is atomic unless `model` is true."""
    roll = random.random()
    if quantifiers and roll < 0.55:
        name = f"v{len(names)}"
        body = first_order(random, [*names, name], quantifiers - 1, model, depth)
        return quantified(random.choice(["exists", "forall"]), name, body)
    if depth == 0 or roll > 0.9:
        return atom(random, names, model)
    a = first_order(random, names, quantifiers, model, depth - 1)
    b = first_order(random, names, 0, model, depth - 1)
    both = joined(random.choice(list(CONNECTIVES)), *random.sample([a, b], 2))
    return negated(both) if random.random() < 0.2 else both


def quantified_layer(random, names, quantifiers=2):
    if not quantifiers or random.random() < 0.2:
        sign = random.choice(list(CONNECTIVES))
        return joined(sign, first_order(random, names, 0, True, 2), atom(random, names, True))
    name = f"v{len(names)}"
    body = quantified_layer(random, [*names, name], quantifiers - 1)
    if random.random() < 0.6:
        return quantified("exists", name, body)
    guard = Formula(
        f"Single({name})", lambda world, values: size(values[name]) == 1, frozenset([name])
    )
    return quantified("forall", name, joined("->", guard, body))


def explainer_layer(random, names):
    a, b = quantified_layer(random, names), quantified_layer(random, names, 1)
    return joined(random.choice(list(CONNECTIVES)), negated(a), b)


def opt_foil(random, names):
    assert names == ["u", "x"]
    body = joined("and", atom(random, names, True), quantified_layer(random, names, 1))
    body = joined("or", body, atom(random, ["x"], True))
    if random.random() < 0.4:
        full = Formula(
            "Full(u) and Full(x)",
            lambda world, values: None not in values["u"] + values["x"],
            {"u", "x"},
        )
        body = joined("and", body, full)
    order, before = random.choice(list(ORDERS.items()))

    def holds(world, values):
        rivals = (y for y in world.partials if before(values["u"], y, values["x"]))
        return body.holds(world, values) and not any(
            body.holds(world, values | {"x": y}) for y in rivals
        )

    free = body.free | ({"u"} if re.search(r"\bu\b", order) else set())
    return Formula(f"min[{body.text}, {order}]", holds, frozenset(free))


def around_min(random, names):
    """A min beside another formula, or under a quantifier."""
    best = opt_foil(random, names)
    other = first_order(random, random.choice([["u"], names]), 2, model=True, depth=1)
    if random.random() < 0.3:
        return quantified(random.choice(["exists", "forall"]), "u", joined("->", other, best))
    return joined(random.choice(["and", "and", "or", "↔"]), other, best)


def spelled_out_min(random, names):
    """A formula that the planner may take for a min, whether or not the comparison is an order."""
    state = random.getstate()
    body = quantified_layer(random, names, 1)
    random.setstate(state)
    copy = quantified_layer(random, ["u", "r"], 1)
    text = random.choice(["{} < {}", "{} ⊃ {}", "{} ≺ {}", "{} ⊆ {}", "Pr({}, {})"])
    order = Formula(
        text.format("r", "x"),
        lambda world, values: ATOMIC[text](values["r"], values["x"]),
        {"r", "x"},
    )
    best = joined("and", body, negated(quantified("exists", "r", joined("and", order, copy))))
    return joined("and", best, atom(random, names, True)) if random.random() < 0.3 else best


LAYERS = {
    "atomic": lambda random, names: first_order(random, names, 2, model=False),
    "quantified": quantified_layer,
    "ExplAIner": explainer_layer,
    "Opt-FOIL": opt_foil,
    "around min": around_min,
    "spelled-out min": spelled_out_min,
    "FOIL": lambda random, names: first_order(random, names, 3, model=True),
}
