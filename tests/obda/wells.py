"""A small database of wells, its ontology, and ways to write mappings for it."""

import obx
from obx.ontology.terms import RDF
from obx.space.formulas import holds
from obx.spec.vocabulary import Vocabulary
from obx.tables.rows import read_instance
from tests.databases import execute

EX = "http://example.org/"
TABLES = [
    """CREATE TABLE well (id INTEGER PRIMARY KEY, purpose VARCHAR(9), operator VARCHAR(9),
        depth INTEGER, block VARCHAR(9), twin INTEGER)""",
    """INSERT INTO well VALUES (1, 'WILDCAT', 'Elf', 3000, '7/11', NULL),
        (2, 'APPRAISAL', 'Elf', 900, '7/11', 1), (3, 'WILDCAT', 'Fina', NULL, 'Å 2', NULL),
        (4, NULL, 'Gulf', 4200, NULL, 3), (5, 'APPRAISAL', NULL, 100, '7/12', NULL)""",
    "CREATE TABLE company (number INTEGER PRIMARY KEY, name VARCHAR(9), size VARCHAR(9))",
    "INSERT INTO company VALUES (10, 'Elf', 'major'), (20, 'Fina', 'major'), (30, 'Gulf', 'minor')",
]
ATTRIBUTES = """
attribute purpose: {WILDCAT, APPRAISAL} or missing
attribute operator: {Elf, Fina, Gulf} or missing
attribute depth: integer 0..9000 or missing
"""
PREFIXES = f"""
@prefix : <{EX}> . @prefix rr: <http://www.w3.org/ns/r2rml#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix rdf: <{RDF}> .
"""
ONTOLOGY = """
:Well a owl:Class . :Wildcat rdfs:subClassOf :Well . :Major rdfs:subClassOf :Company .
:drilledBy a owl:ObjectProperty ; rdfs:subPropertyOf :involves ; rdfs:range :Company .
:depth a owl:DatatypeProperty .
"""
MAPPINGS = {
    "wells": (
        ":well/{id} a :Well ; :depth {depth} ; :inBlock :block/{block}",
        "SELECT * FROM well",
    ),
    "wildcats": (":well/{id} a :Wildcat", "SELECT id FROM well WHERE purpose = 'WILDCAT'"),
    "operators": (
        ":well/{id} :drilledBy :company/{number}",
        "SELECT id, number FROM well JOIN company ON operator = name",
    ),
    "twins": (":well/{id} :twinOf :well/{twin}", "SELECT id, twin FROM well"),
    "names": (":company/{number} rdfs:label {name}", "SELECT * FROM company"),
    "majors": (":company/{number} a :Major", "SELECT number FROM company WHERE size = 'major'"),
}


def obda(mappings):
    entries = (
        f"mappingId {name}\ntarget {target} .\nsource {sql}\n"
        for name, (target, sql) in mappings.items()
    )
    head = f"[PrefixDeclaration]\n: {EX}\n\n[MappingDeclaration] @collection [[\n"
    return head + "\n".join(entries) + "]]\n"


def make_database(folder):
    url = f"sqlite:///{folder / 'wells.db'}"
    if not (folder / "wells.db").exists():
        execute(url, *TABLES)
    return url


def write_spec(folder, mappings=MAPPINGS, lines=ATTRIBUTES, ontology=ONTOLOGY):
    """The `mappings` are R2RML in Turtle, or else each one's target and source."""
    file = "wells.ttl" if isinstance(mappings, str) else "wells.obda"
    content = PREFIXES + mappings if isinstance(mappings, str) else obda(mappings)
    (folder / file).write_text(content, encoding="utf-8")
    (folder / "terms.ttl").write_text(PREFIXES + ontology)
    head = f'ontology "terms.ttl"\nmappings "{file}" for well\nprefix : <{EX}>\n'
    (folder / "wells.obx").write_text(head + lines, encoding="utf-8")
    return folder / "wells.obx"


def load(folder, *texts, **more):
    return obx.load_spec(write_spec(folder, *texts, **more), database=make_database(folder))


def explainer(folder, rule, *texts, **more):
    (folder / "model.rule").write_text(rule)
    return obx.Explainer(folder / "model.rule", load(folder, *texts, **more))


def table(folder):
    return obx.read_table(make_database(folder), table="well")


def heads_of(spec, row):
    """As they are spelt."""
    instance = read_instance(spec.space, row)
    fired = (own for own in spec.mappings if holds(own.condition.formula, instance))
    return {spec.ontology.spell(head) for own in fired for head in own.heads}


def terms_of(spec, row):
    return set(map(spec.ontology.spell, Vocabulary(spec).of(read_instance(spec.space, row))))


def causes(spec):
    return {own.triple_map.name: (own.kind, own.cause) for own in spec.imported.left_out}
