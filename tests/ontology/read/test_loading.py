import gzip
import json
import random
import socket
import subprocess
import sys
from functools import cache

import owlready2
import pytest
import rdflib

from obx.base.errors import FileError, LimitError, MissingExtraError, ObxError, OntologyError
from obx.ontology.read.axioms import read_ontology
from obx.ontology.read.loading import load_ontology
from obx.ontology.read.rdf import rdflib_triples
from obx.ontology.read.syntaxes import file_triples
from obx.ontology.read.triples import is_iri
from obx.ontology.terms import NOTHING, OWL, RDF, RDFS, XSD, Named
from tests.ontology.chase import BASE, HEADER, from_turtle, iri, term
from tests.paths import shared


@pytest.fixture(autouse=True)
def _no_network(monkeypatch):
    def fail(*arguments, **_):
        pytest.fail(f"loading reached for the network: {arguments}")

    monkeypatch.setattr(socket.socket, "connect", fail)
    monkeypatch.setattr(socket, "getaddrinfo", fail)


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, **options):
        path = tmp_path / "main.owl"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_ontology([path], **options)

    return write_and_load


def rdf_xml(body, doctype="", root=f'xml:base="{BASE[:-1]}"'):
    return (
        f'<?xml version="1.0"?>\n{doctype}\n'
        f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xmlns:owl="{OWL}" {root}>\n'
        f"{body}\n</rdf:RDF>\n"
    )


def owl_xml(body, doctype=""):
    return f'{doctype}<Ontology xmlns="{OWL}" ontologyIRI="{BASE[:-1]}">\n{body}\n</Ontology>\n'


def functional(body):
    return f"# a comment\nPrefix(:=<{BASE}>)\nOntology(<{BASE[:-1]}>\n{body}\n)\n"


def manchester(body):
    return f"Prefix: : <{BASE}>\nOntology: <{BASE[:-1]}>\n{body}\n"


def pairs(ontology):
    return {(sub[-1], sup[-1]) for sub, sup in ontology.subsumptions()}


A_BELOW_B = '<owl:Class rdf:about="#A"><rdfs:subClassOf rdf:resource="#B"/></owl:Class>'
TURTLE = HEADER + ':A rdfs:subClassOf :B ;\n rdfs:label "café" .\n'
SYNTAXES = {
    "turtle": TURTLE,
    "n-triples": rdflib.Graph().parse(data=TURTLE).serialize(format="nt"),
    "json-ld": rdflib.Graph().parse(data=TURTLE).serialize(format="json-ld"),
    "rdf/xml": rdf_xml(A_BELOW_B.replace("</owl", "<rdfs:label>café</rdfs:label></owl")),
    "owl/xml": owl_xml(
        f'<SubClassOf><Class IRI="{BASE}A"/><Class IRI="{BASE}B"/></SubClassOf>\n'
        f'<AnnotationAssertion><AnnotationProperty IRI="{RDFS}label"/><IRI>{BASE}A</IRI>'
        "<Literal>café</Literal></AnnotationAssertion>"
    ),
    "functional": functional('SubClassOf(:A :B)\nAnnotationAssertion(rdfs:label :A "café")'),
    "manchester": manchester('Class: A\n Annotations: rdfs:label "café"\n SubClassOf: B'),
    "obo": "format-version: 1.2\nontology: x\n\n[Term]\nid: X:A\nname: café\nis_a: X:B ! b\n",
}
SAVED = {
    "clean": lambda text: text,
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: f"\n\n{text}\n\n",
    "no final newline": str.rstrip,
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("syntax", SYNTAXES)
def test_the_content_gives_the_syntax(load, syntax, saved):
    ontology = load(SAVED[saved](SYNTAXES[syntax]))
    assert pairs(ontology) == {("A", "B")}
    assert ontology.resolve("'café'", "class").endswith("A")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no ontology"),
        ('{"name": "package"}', "holds no ontology"),
        ("<!DOCTYPE html>\n<html><body>Sign in<br></body></html>", "web page"),
        ("age,sex\n1,2\n", "as an ontology"),
        ("title: my notes\n", "main.owl"),
        (TURTLE + ":A :b", "as an ontology"),
        (rdf_xml("<owl:Class>"), "mismatched tag: line 5"),
        (functional("SubClassOf(:A)"), "functional syntax: something unexpected on line 4"),
        (manchester("Class: A\n SubClassOf: n:B"), "undefined prefix on line 4"),
        (SYNTAXES["obo"] + "relationship: p\n", "line 8 .* without a target"),
        (SYNTAXES["obo"] + "Is_a: X:C\n", "capital letter"),
        (SYNTAXES["obo"] + 'relationship: p X:C {cardinality="0"}\n', "use the OWL release"),
        (HEADER + ":A owl:unionOf _:l . _:l rdf:first :B ; rdf:rest _:l .", "never ends"),
    ],
)
def test_what_is_no_ontology_is_refused(load, text, message):
    with pytest.raises(OntologyError, match=message):
        load(text)


def test_unreadable_files(load, tmp_path):
    with pytest.raises(FileError, match="No such file"):
        load_ontology([tmp_path / "absent.ttl"])
    for encoding in "latin-1", "utf-16":
        with pytest.raises(FileError, match="UTF-8"):
            load(TURTLE.encode(encoding))
    with pytest.raises(OntologyError, match="not int"):
        load_ontology([3])


def test_a_missing_extra_is_named(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyhornedowl.model", None)
    with pytest.raises(MissingExtraError, match=r"obx\[syntaxes\]"):
        load(SYNTAXES["obo"])


def test_no_sources_need_no_library():
    code = (
        "import sys; from obx.ontology.read.loading import load_ontology; "
        "print(load_ontology([]).classes, {'rdflib', 'owlready2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"frozenset() set()"


def test_an_owlready2_ontology_brings_its_imports_and_nothing_else_of_its_world():
    world = owlready2.World()
    main, imported, unrelated = (world.get_ontology(f"https://example.org/{n}#") for n in "miu")
    main.imported_ontologies.append(imported)
    c = type("C", (owlready2.Thing,), {"namespace": imported})
    b = type("B", (c,), {"namespace": imported})
    type("A", (b,), {"namespace": main})
    type("U", (c,), {"namespace": unrelated})
    assert pairs(load_ontology([main])) == {("A", "B"), ("A", "C"), ("B", "C")}


def test_a_file_is_read_afresh(load):
    assert pairs(load(rdf_xml(A_BELOW_B))) == {("A", "B")}
    assert pairs(load(rdf_xml(A_BELOW_B.replace("#B", "#C")))) == {("A", "C")}


def test_a_python_module_annotation_runs_nothing(load, tmp_path, monkeypatch):
    (tmp_path / "named_by_an_ontology.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    namespace = "http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#"
    annotation = f'<python_module xmlns="{namespace}">named_by_an_ontology</python_module>'
    assert load(rdf_xml(f'<owl:Ontology rdf:about="">{annotation}</owl:Ontology>{A_BELOW_B}'))
    assert "named_by_an_ontology" not in sys.modules


def test_what_owlready2_s_class_objects_lose(load):
    graph = rdflib.Graph().parse(
        data=HEADER
        + """:A rdfs:subClassOf :B . :B rdfs:subClassOf :C . :C rdfs:subClassOf :A .
        [ owl:onProperty :p ; owl:someValuesFrom owl:Thing ] owl:equivalentClass :D .
        [ owl:inverseOf :p ] rdfs:subPropertyOf :q . :p owl:inverseOf :r, :s .
        :E a rdfs:Class . :p a owl:Class, owl:ObjectProperty, owl:NamedIndividual ."""
    )
    ontology = load(graph.serialize(format="xml"))
    assert len(pairs(ontology)) == 6
    assert set(map(ontology.spell, ontology.consequences(term("D")))) == {
        "D",
        "p some Thing",
        *(f"inverse {role} some Thing" for role in "qrs"),
    }
    assert term("D") in ontology.consequences(term((("s", True), "Thing")))
    assert ontology.classes >= {iri("E"), iri("p")}


def test_an_ill_typed_literal_is_no_obstacle(load, caplog):
    literal = f'<rdfs:comment rdf:datatype="{XSD}integer">many</rdfs:comment>'
    assert pairs(load(rdf_xml(A_BELOW_B.replace("</owl", literal + "</owl")))) == {("A", "B")}
    assert not caplog.records


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("/top", "https://example.org/top"),
        ("../up#C", "https://example.org/a/up#C"),
        ("https://example.org/slash/", "https://example.org/slash/"),
    ],
)
def test_iris_are_resolved_by_the_standard(load, written, meant):
    text = rdf_xml(
        f'<owl:Class rdf:about="{written}"/>', root='xml:base="https://example.org/a/b/c"'
    )
    assert load(text).classes == {meant}


def test_labels_in_attributes_and_inherited_languages(load):
    assert load(rdf_xml('<owl:Class rdf:about="#A" rdfs:label="x"/>')).label(term("A")) == "x"
    labels = '<rdfs:label>zwei</rdfs:label><rdfs:label xml:lang="de-AT">zwo</rdfs:label>'
    text = rdf_xml(f'<owl:Class rdf:about="#A" xml:lang="de">{labels}</owl:Class>')
    assert load(text, language="de").label(term("A")) == "zwei"


def test_relative_iris_in_owl_xml(load):
    axiom = '<SubClassOf><Class IRI="#A"/><Class IRI="#B"/></SubClassOf>'
    text = owl_xml(axiom).replace("ontologyIRI=", f'xml:base="{BASE[:-1]}" ontologyIRI=')
    assert list(load(text).subsumptions()) == [(iri("A"), iri("B"))]
    text = text.replace("<SubClassOf>", '<Prefix name="" IRI="urn:other#"/><SubClassOf>')
    assert list(load(text).subsumptions()) == [(iri("A"), iri("B"))]


def test_a_three_way_equivalence_with_entities_in_owl_xml(load):
    classes = "".join(f'<Class IRI="&t;{name}"/>' for name in "ABC")
    doctype = f'<!DOCTYPE Ontology [<!ENTITY t "{BASE}">]>'
    assert (
        len(pairs(load(owl_xml(f"<EquivalentClasses>{classes}</EquivalentClasses>", doctype)))) == 6
    )


@pytest.mark.parametrize(
    "text", [functional("DisjointClasses(:A :B :C)"), manchester("DisjointClasses: A, B, C")]
)
def test_three_disjoint_classes_give_three_pairs(load, text):
    ontology = load(text)
    assert len(list(ontology.clashes([term(name) for name in "ABC"]))) == 3
    assert len(ontology.classes) == 3


def test_annotated_axioms_survive_conversion(load):
    note = 'Annotation(rdfs:comment "why")'
    ontology = load(
        functional(
            f"SubObjectPropertyOf({note} ObjectPropertyChain(:p :q) :r)\n"
            f"SubClassOf({note} ObjectSomeValuesFrom(:p owl:Thing) :A)"
        )
    )
    assert [axiom.text for axiom in ontology.tbox.left_out] == ["p o q SubPropertyOf r"]
    assert term("A") in ontology.consequences(term((("p", False), "Thing")))


@pytest.mark.parametrize(
    "context",
    [
        "context.json",
        ["context.json"],
        {"@import": "context.json"},
        {"x": {"@context": "context.json"}},
    ],
)
def test_a_json_ld_context_is_never_fetched(load, tmp_path, context):
    (tmp_path / "context.json").write_text('{"@context": {}}')
    with pytest.raises(OntologyError, match="put the context itself in the file"):
        load(json.dumps({"@context": context, "@id": iri("A"), "@type": OWL + "Class"}))


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE r [<!ENTITY e SYSTEM "other.txt">]>',
        '<!DOCTYPE r [<!ENTITY % e SYSTEM "other.txt">]>',
        '<!DOCTYPE r SYSTEM "other.txt">',
    ],
)
def test_external_entities_are_refused(load, tmp_path, doctype):
    (tmp_path / "other.txt").write_text("")
    with pytest.raises(OntologyError, match="external"):
        load(rdf_xml(A_BELOW_B, doctype))


@pytest.mark.parametrize("order", [1, -1])
def test_entities_that_multiply_are_refused(load, order):
    entities = ['<!ENTITY e0 "ha">', *(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(5))]
    with pytest.raises(LimitError, match="XML entity"):
        load(rdf_xml(A_BELOW_B, f"<!DOCTYPE r [{''.join(entities[::order])}]>"))


def nested(depth):
    some = "<owl:Restriction><owl:onProperty rdf:resource='#p'/><owl:someValuesFrom>"
    inner = some * depth + "<owl:Class rdf:about='#B'/>"
    inner += "</owl:someValuesFrom></owl:Restriction>" * depth
    return [
        rdf_xml(
            f"<owl:Class rdf:about='#A'><rdfs:subClassOf>{inner}</rdfs:subClassOf></owl:Class>"
        ),
        f"{HEADER}:A rdfs:subClassOf {'[ owl:onProperty :p; owl:someValuesFrom ' * depth}:B"
        f"{']' * depth} .",
        functional(f"SubClassOf(:A {'ObjectSomeValuesFrom(:p ' * depth}:B{')' * depth})"),
        owl_xml(
            f"<SubClassOf><Class IRI='{BASE}A'/>"
            + f"<ObjectSomeValuesFrom><ObjectProperty IRI='{BASE}p'/>" * depth
            + f"<Class IRI='{BASE}B'/>{'</ObjectSomeValuesFrom>' * depth}</SubClassOf>"
        ),
        manchester(f"Class: A SubClassOf: {'p some ' * depth}B"),
        manchester(f"Class: A SubClassOf: {'p some (' * depth}B{')' * depth}"),
    ]


@pytest.mark.parametrize("syntax", range(6))
def test_an_expression_past_the_limit_of_depth_is_refused(load, syntax):
    assert len(load(nested(50)[syntax]).consequences(term("A"))) == 2
    for depth in 51, 74, 245, 20_000:
        with pytest.raises(LimitError):
            load(nested(depth)[syntax])


def test_an_expression_that_contains_itself_or_doubles():
    with pytest.raises(LimitError, match="contains itself"):
        from_turtle(":A rdfs:subClassOf _:x . _:x owl:complementOf _:x .")
    doubling = "".join(f"_:n{n} owl:intersectionOf (_:n{n + 1} _:n{n + 1}) ." for n in range(40))
    with pytest.raises(LimitError, match="100,000 parts"):
        from_turtle(":A rdfs:subClassOf _:n0 ." + doubling)


def test_any_triples_give_an_ontology_or_an_error():
    subjects = [":A", ":B", ":p", "_:x", "_:y", "_:z", "owl:Thing", "owl:topObjectProperty"]
    values = [*subjects, "0", "1", '"²"', "()", "(:A _:x)", "(1)", "xsd:int", "owl:Nothing"]
    types = "AllDisjointClasses AllDisjointProperties DatatypeProperty ReflexiveProperty Class"
    predicates = (
        "equivalentClass disjointWith intersectionOf unionOf complementOf oneOf onProperty "
        "onProperty someValuesFrom allValuesFrom hasValue hasSelf cardinality onClass inverseOf "
        "members hasKey disjointUnionOf propertyChainAxiom propertyDisjointWith"
    )
    statements = [f"a owl:{name}" for name in types.split()] * 8
    statements += [f"owl:{name} {value}" for name in predicates.split() for value in values]
    for name in "subClassOf", "subClassOf", "subPropertyOf", "domain", "range", "label":
        statements += [f"rdfs:{name} {value}" for value in values]
    rng, outcomes = random.Random(0), set()
    for _ in range(500):
        body = "".join(f"{rng.choice(subjects)} {s} .\n" for s in rng.sample(statements, 7))
        try:
            ontology = from_turtle(body)
        except ObxError:
            outcomes.add("error")
            continue
        outcomes.add(bool(list(ontology.subsumptions())))
        assert all(clash.axioms for clash in ontology.clashes([term("A"), term("B")]))
    assert outcomes == {"error", True, False}


LIBRARY = "https://example.org/library"
IMPORTING = f"{TURTLE}<{BASE[:-1]}> a owl:Ontology ; owl:imports <{LIBRARY}> ."
IMPORTED = f"{HEADER}<{LIBRARY}> a owl:Ontology; owl:imports <{BASE}> . :B rdfs:subClassOf :C ."


@pytest.mark.parametrize("name", ["library.ttl", "saved under another name.owl"])
def test_an_import_alongside_that_imports_back(load, tmp_path, name):
    (tmp_path / name).write_text(IMPORTED)
    (tmp_path / "broken.ttl").write_text(f"{LIBRARY} is mentioned here")
    assert ("A", "C") in pairs(load(IMPORTING))


@pytest.mark.parametrize(
    "entry",
    [
        f'<uri name="{LIBRARY}" uri="my%20imports/library"/>',
        '<rewriteURI uriStartString="https://example.org/" rewritePrefix="my%20imports/"/>',
    ],
)
def test_an_import_through_a_catalog(load, tmp_path, entry):
    (tmp_path / "my imports").mkdir()
    (tmp_path / "my imports" / "library").write_text(IMPORTED)
    (tmp_path / "catalog-v001.xml").write_text(
        f'<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{entry}</catalog>'
    )
    assert ("A", "C") in pairs(load(IMPORTING))


def test_a_missing_import_says_what_to_do_and_can_be_waived(load, tmp_path):
    (tmp_path / "library.ttl").write_text(IMPORTED.replace(LIBRARY, "urn:another:library"))
    with pytest.raises(OntologyError, match=r"library> was not found.*--ignore-missing-imports"):
        load(IMPORTING)
    ontology = load(IMPORTING, ignore_missing_imports=True)
    assert pairs(ontology) == {("A", "B")}
    assert [caveat.kind for caveat in ontology.caveats([])] == ["import"]


PUBLIC = [
    "bfo-core.ofn",
    "epnet.owl",
    "gistCore.ttl",
    "lubm-ex-20.owl",
    "npd-v2-ql.owl",
    "oeo-social.omn",
    "pato.obo",
    "pizza.owl",
    "schemaorg.jsonld",
    "univ-bench.owl",
]


@cache
def public(name):
    path = shared("ontologies", name)
    return load_ontology([path], ignore_missing_imports=name == "oeo-social.omn")


@pytest.mark.parametrize("name", PUBLIC)
def test_subsumptions_against_hermit(name):
    path = shared("ontologies", name)
    (reference,) = path.parent.glob(f"{path.stem}.subsumptions.*")
    with (gzip.open if reference.suffix == ".gz" else open)(reference, "rt") as lines:
        hermit = {tuple(line.split()) for line in lines}
    found = set(public(name).subsumptions())
    if name in ("lubm-ex-20.owl", "npd-v2-ql.owl"):
        assert found == hermit
    assert all(pair in hermit or (pair[0], NOTHING) in hermit for pair in found)
    asserted = rdflib.Graph()
    for sub, sup in file_triples(path).pairs(RDFS + "subClassOf"):
        if is_iri(sub) and is_iri(sup) and sup != OWL + "Thing":
            asserted.add((rdflib.URIRef(sub), rdflib.RDFS.subClassOf, rdflib.URIRef(sup)))
    chains = asserted.subject_objects(rdflib.RDFS.subClassOf * "+")
    chains = {(str(sub), str(sup)) for sub, sup in chains if sub != sup}
    assert chains
    assert all(pair in found or (pair[0], NOTHING) in found for pair in chains)


@pytest.mark.parametrize("name", ["pizza.owl", "univ-bench.owl", "lubm-ex-20.owl"])
def test_owlready2_and_rdflib_read_the_same_tbox(name):
    path = shared("ontologies", name)
    tbox, _ = read_ontology(rdflib_triples(path.read_bytes(), "xml", path.as_uri()), "en")
    assert tbox == public(name).tbox


def test_the_relation_ontology_loads_through_its_catalog():
    ontology = public("ro/ro-edit.owl")
    cell = Named(ontology.resolve("'cell'", "class"))
    assert "material entity" in map(ontology.label, ontology.consequences(cell))
