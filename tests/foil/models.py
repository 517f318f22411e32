"""One truth table, written in each format that can hold it."""

import json
from itertools import combinations, product

from obx.foil.boolean.loading import load_boolean_model


def dimension_of(table):
    return len(table).bit_length() - 1


def rows(table, value):
    """The instances with this value, as DIMACS literals."""
    instances = product(*((-f, f) for f in range(1, dimension_of(table) + 1)))
    return [instance for instance, bit in zip(instances, table, strict=True) if bit == value]


def tree(table, feature=1):
    if len(set(table)) == 1:
        return table[0] == "1"
    half = len(table) // 2
    low, high = tree(table[:half], feature + 1), tree(table[half:], feature + 1)
    return {"feature": feature, "low": low, "high": high}


def diagram(table):
    """The root, and the nodes with children first; a node's name is its own truth table."""
    nodes = {}

    def node(part):
        if len(set(part)) == 1:
            return part[0] == "1"
        low, high = node(part[: len(part) // 2]), node(part[len(part) // 2 :])
        feature = dimension_of(table) - dimension_of(part) + 1
        nodes[part] = {"feature": feature, "low": low, "high": high}
        return part

    return node(table), nodes


def as_tree(table):
    return json.dumps({"dimension": dimension_of(table), "tree": tree(table)})


def as_bdd(table):
    root, nodes = diagram(table)
    return json.dumps({"dimension": dimension_of(table), "root": root, "nodes": nodes})


def as_repeating_bdd(table):
    """A diagram that tests feature 1 twice on a path."""
    root, nodes = diagram(table)
    nodes["top"] = {"feature": 1, "low": root, "high": root}
    return json.dumps({"dimension": dimension_of(table), "root": "top", "nodes": nodes})


def as_circuit(table):
    gates = {f"g{i}": {"and": list(row)} for i, row in enumerate(rows(table, "0"))}
    gates |= {"any": {"or": list(gates)}, "out": {"not": "any"}}
    return json.dumps({"dimension": dimension_of(table), "gates": gates, "output": "out"})


def dimacs(kind, dimension, clauses):
    lines = [" ".join(map(str, (*clause, 0))) for clause in clauses]
    return "\n".join([f"p {kind} {dimension} {len(lines)}", *lines]) + "\n"


def as_cnf(table):
    clauses = [[-literal for literal in row] for row in rows(table, "0")]
    return dimacs("cnf", dimension_of(table), [*clauses, [1, -1]])


def as_dnf(table):
    return dimacs("dnf", dimension_of(table), [*rows(table, "1"), [2, -2]])


def _implied(table, clauses):
    """A CNF of all these clauses that the function implies, if it is the function."""
    positive, negative = (list(map(set, rows(table, value))) for value in "10")
    implied = [c for c in clauses if all(not row.isdisjoint(c) for row in positive)]
    exact = all(any(row.isdisjoint(c) for c in implied) for row in negative)
    return dimacs("cnf", dimension_of(table), implied) if exact else None


def as_2cnf(table):
    literals = [sign * f for f in range(1, dimension_of(table) + 1) for sign in (1, -1)]
    return _implied(table, [*combinations(literals, 1), *combinations(literals, 2)])


def as_horn(table):
    features = range(1, dimension_of(table) + 1)
    bodies = [c for k in range(len(features) + 1) for c in combinations([-f for f in features], k)]
    return _implied(table, [*bodies, *((*body, f) for body in bodies for f in features)])


def as_c2d(table):
    root, nodes = diagram(table)
    lines, index = ["O 0 0", "A 0"], {False: 0, True: 1}
    for name, node in nodes.items():
        feature, at = node["feature"], len(lines)
        lines += f"L {-feature}", f"A 2 {at} {index[node['low']]}"
        lines += f"L {feature}", f"A 2 {at + 2} {index[node['high']]}"
        lines.append(f"O {feature} 2 {at + 1} {at + 3}")
        index[name] = at + 4
    lines.append(f"A 1 {index[root]}")
    return "\n".join([f"nnf {len(lines)} {6 * len(nodes) + 1} {dimension_of(table)}", *lines])


def as_d4(table):
    root, nodes = diagram(table)
    index = {False: 2, True: 3} | {name: n for n, name in enumerate(nodes, 4)}
    lines = ["a 1 0", "f 2 0", "t 3 0", *(f"o {index[name]} 0" for name in nodes)]
    for name, node in nodes.items():
        lines.append(f"{index[name]} {index[node['low']]} {-node['feature']} 0")
        lines.append(f"{index[name]} {index[node['high']]} {node['feature']} 0")
    return "\n".join([*lines, f"1 {index[root]} 0"])


def as_overlapping_dnnf(table):
    """Decomposable, but each instance is listed twice, so counting would be wrong."""
    arcs = [" ".join(map(str, (1, 2, *row, 0))) for row in rows(table, "1")]
    return "\n".join(["o 1 0", "t 2 0", *arcs, *arcs])


def fitted_tree(table):
    from sklearn.tree import DecisionTreeClassifier

    data = list(product((0, 1), repeat=dimension_of(table)))
    return DecisionTreeClassifier(random_state=0).fit(data, list(table))


WRITERS = {
    writer.__name__.removeprefix("as_"): writer
    for writer in (
        *(as_tree, as_bdd, as_repeating_bdd, as_circuit, as_cnf, as_dnf),
        *(as_2cnf, as_horn, as_c2d, as_d4, as_overlapping_dnnf),
    )
}


def load(form, table, folder):
    """None if the form cannot hold the function."""
    if form == "sklearn":
        estimator = fitted_tree(table)
        return load_boolean_model(estimator, positive="1") if "1" in table else None
    text = WRITERS[form](table)
    if text is None:
        return None
    (folder / "model").write_text(text)
    return load_boolean_model(folder / "model", dimension=dimension_of(table))


def random_table(random, dimension):
    share = random.choice([0.25, 0.5, 0.75])
    return "".join(str(int(random.random() < share)) for _ in range(2**dimension))
