import pytest

import obx
from obx.obda.expressions import Column
from obx.obda.ontop import read_ontop
from obx.ontology.literals import Text
from obx.ontology.terms import XSD
from tests.obda import wells

EX = wells.EX
CELLS = {Column(None, "id"): 1, Column(None, "c"): "a/b", Column(None, "page"): "urn:a/b"}


def objects_of(target):
    maps, _ = read_ontop(wells.obda({"m": (target, "SELECT * FROM t")}), "m.obda")
    return [own.object.generate(CELLS) for own in maps]


@pytest.mark.parametrize(
    "written, value",
    [
        (":x/{c}.y", EX + "x/a%2Fb.y"),
        (f"<{EX}{{c}}>", EX + "a%2Fb"),
        ("<{page}>", "urn:a/b"),
        ('{t."c"}', Text("a/b")),
        ("{id}", Text("1", datatype=XSD + "integer")),
        ('"{id}"', Text("1")),
        ("{id}^^xsd:decimal", Text("1", datatype=XSD + "decimal")),
        ("{c}@en", Text("a/b", "en")),
        (r'"\"{c}\" \{ . ; }"'.replace(" }", r" \}") + "@en", Text('"a/b" { . ; }', "en")),
        ("2.5", Text("2.5", datatype=XSD + "decimal")),
        ("TRUE", Text("true", datatype=XSD + "boolean")),
        ("_:b{id}", "_:b1"),
    ],
)
def test_a_term(written, value):
    assert objects_of(f":w/{{id}} :p {written}") == [value]


def test_lists_several_subjects_and_graphs():
    target = ":w/{id} a :A, :B ; :p :x .\n   :v/{id} a :C . GRAPH <urn:g> { :w/{id} a :D . }"
    assert objects_of(target) == [EX + name for name in "ABxCD"]


def test_a_file_as_editors_save_it(tmp_path):
    clean = wells.load(tmp_path)
    text = (
        wells.obda(wells.MAPPINGS).replace(" FROM", "\n\t\t\tFROM").replace("target ", "target\t\t")
    )
    saved = "\ufeff[SourceDeclaration]\nsourceUri x\n\n" + text.replace(
        "mappingId", "; old\nmappingId"
    )
    (tmp_path / "wells.obda").write_bytes(saved.replace("\n", "\r\n").encode())
    again = obx.load_spec(tmp_path / "wells.obx", database=wells.make_database(tmp_path))
    assert again.digest == clean.digest


def test_all_errors_come_at_once_with_their_lines(tmp_path):
    broken = {
        "a": ("ex:w/{id} a :A", "SELECT 1"),
        "b": (":w/{id} :p", "SELECT 1"),
        "c": ("{id} a :A", "SELECT 1"),
    }
    with pytest.raises(obx.SpecError) as raised:
        wells.load(tmp_path, broken)
    assert [(own.place.source, own.place.line) for own in raised.value.problems] == [
        ("wells.obda", line) for line in (5, 10, 13)
    ]
    assert "the prefix ex: is not declared" in str(raised.value)
