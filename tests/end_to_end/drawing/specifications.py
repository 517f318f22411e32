"""A specification: its text for obx, and beside it what the text means."""

from dataclasses import dataclass, field

from tests.end_to_end.conditions import spell, spell_name

NAMESPACE = "https://example.org/drawn#"
TURTLE_PREFIXES = f"""\
@prefix : <{NAMESPACE}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
RANGED_CLASS = """\
:{name} a owl:Class ; owl:equivalentClass [
    a owl:Restriction ; owl:onProperty :hasLevel ; owl:someValuesFrom [
        a rdfs:Datatype ; owl:onDatatype xsd:integer ;
        owl:withRestrictions ([ xsd:{facet} {bound} ]) ] ] .
"""


@dataclass
class Specification:
    lines: list = field(default_factory=list)
    ontology: str = ""  # in Turtle
    assumptions: list = field(default_factory=list)
    # An instance has a term if it meets any of its conditions, which name earlier terms only.
    meanings: dict = field(default_factory=dict)

    @property
    def text(self):
        return "\n".join(self.lines) + "\n"

    def add_mapping(self, condition, term):
        self.lines.append(f"{condition} -> {term}")
        self.meanings.setdefault(term, []).append(condition)


def draw_specification(random, attributes):
    specification = Specification()
    tied = None
    if random.random() < 0.2:
        numbers = [attribute for attribute in attributes if attribute.is_number]
        tied = random.choice(numbers)
        add_ranged_classes(random, specification, tied)
    for attribute in attributes:
        tie = " as hasLevel" if attribute is tied else ""
        specification.lines.append(declaration(attribute) + tie)
    add_classes(random, specification, attributes)
    if random.random() < 0.4:
        add_findings(random, specification, attributes)
    if random.random() < 0.35:
        add_assumption(random, specification, attributes)
    return specification


def declaration(attribute):
    if attribute.kind == "category":
        domain = spell_set(attribute.values + attribute.unseen)
    elif attribute.bounded:
        domain = f"{attribute.kind} {attribute.values[0]}..{attribute.values[-1]}"
    else:
        domain = attribute.kind
    if attribute.missing:
        domain += " or missing"
    return f"attribute {spell_name(attribute.name)}: {domain}"


def add_ranged_classes(random, specification, attribute):
    """Two classes of an ontology, whose ranges have the same whole numbers."""
    bound = int(random.choice(attribute.values))
    name = spell_name(attribute.name)
    specification.lines.append('ontology "drawn.ttl"')
    specification.ontology = (
        TURTLE_PREFIXES
        + ":hasLevel a owl:DatatypeProperty .\n:has a owl:ObjectProperty .\n"
        + RANGED_CLASS.format(name="Above", facet="minExclusive", bound=bound)
        + RANGED_CLASS.format(name="FromNext", facet="minInclusive", bound=bound + 1)
    )
    specification.meanings["Above"] = [f"{name} > {bound}"]
    specification.meanings["FromNext"] = [f"{name} >= {bound + 1}"]
    specification.meanings["hasLevel some Thing"] = [f"{name} is not missing"]


def add_classes(random, specification, attributes):
    """Mapped classes, a hierarchy above them, and classes that follow from them."""
    leaves = [f"Leaf{number}" for number in range(random.randint(3, 7))]
    children = random.sample(leaves, 2)
    for leaf in leaves:
        parent = " subclass of Branch" if leaf in children else ""
        specification.lines.append(f"class {leaf}{parent}")
        specification.add_mapping(draw_condition(random, attributes), leaf)

    specification.lines += ["class Branch subclass of Root", "class Root"]
    specification.meanings["Branch"] = children
    specification.meanings["Root"] = ["Branch"]
    specification.add_mapping(draw_condition(random, attributes), "Root")

    one, other = random.sample(leaves, 2)
    if random.random() < 0.3:
        specification.lines.append(f"class Both equivalent to {one} and {other}")
        specification.meanings["Both"] = [f"{one} and {other}"]
    if random.random() < 0.4:
        specification.lines.append("class Lacking")
        specification.add_mapping(f"not {one}", "Lacking")


def add_findings(random, specification, attributes):
    """Terms of the form `R some C`, with a class above the fillers."""
    specification.lines.append("class Finding")
    for filler in "Mild", "Severe":
        specification.lines.append(f"class {filler} subclass of Finding")
        specification.add_mapping(draw_condition(random, attributes), f"has some {filler}")
    specification.meanings["has some Finding"] = ["has some Mild", "has some Severe"]
    specification.meanings["has some Thing"] = ["has some Finding"]


def add_assumption(random, specification, attributes):
    """It ties two attributes together, and so rules out no value of either."""
    one, other = random.sample(attributes, 2)
    assumption = f"{draw_test(random, one)} or {draw_test(random, other)}"
    specification.lines.append(f"assume {assumption}")
    specification.assumptions.append(assumption)


def draw_condition(random, attributes):
    one, other = random.sample(attributes, 2)
    shape = random.random()
    if shape < 0.65:
        return draw_test(random, one)
    if shape < 0.75:
        return f"not {draw_test(random, one)}"
    if shape < 0.85 and one.is_number and other.is_number:
        return draw_arithmetic(random, one, other)
    connective = random.choice(["and", "or"])
    return f"{draw_test(random, one)} {connective} {draw_test(random, other)}"


def draw_test(random, attribute):
    """A condition on one attribute, which some of its values meet and some do not."""
    name = spell_name(attribute.name)
    values = attribute.values
    if attribute.dtype == "float32" and random.random() < 0.5:
        # The decimals that the user sees, which the column's values are just above or below.
        values = [float(f"{value:.7g}") for value in values]
    if attribute.missing and random.random() < 0.2:
        return f"{name} {random.choice(['is missing', 'is not missing'])}"
    if attribute.is_number and random.random() < 0.85:
        if random.random() < 0.5:
            return f"{name} {random.choice(['>=', '<'])} {random.choice(values[1:])}"
        return f"{name} {random.choice(['<=', '>'])} {random.choice(values[:-1])}"
    if attribute.is_number or random.random() < 0.6:
        return f"{name} {random.choice(['=', '=', '!='])} {spell(random.choice(values))}"
    members = random.sample(values, len(values) - 1)
    return f"{name} {random.choice(['in', 'not in'])} {spell_set(members)}"


def draw_arithmetic(random, one, other):
    """The bound is met exactly, or but for a float's last digit, by some rows."""
    bound = random.choice(one.values) + 2 * random.choice(other.values)
    sign = random.choice([">=", ">", "<="])
    return f"{spell_name(one.name)} + 2 * {spell_name(other.name)} {sign} {bound}"


def spell_set(values):
    return "{" + ", ".join(map(spell, values)) + "}"
