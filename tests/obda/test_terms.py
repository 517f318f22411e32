"""What a `mappings` line gives a specification."""

import pytest

import obx
from tests.cli.running import run
from tests.obda import wells

ROW = {"purpose": "WILDCAT", "operator": "Elf", "depth": 3000}


def test_a_row_needs_only_its_attributes(tmp_path):
    assert wells.terms_of(wells.load(tmp_path), ROW) == {
        *("Well", "Wildcat", "depth some Thing"),
        *(f"{role} value 'Elf'" for role in ("drilledBy", "involves")),
        *(
            f"{r} some {c}"
            for r in ("drilledBy", "involves")
            for c in ("Major", "Company", "Thing")
        ),
    }


@pytest.mark.parametrize(
    "rule, query",
    [
        ("operator = Elf", "drilledBy value 'Elf'"),
        ("operator in {Elf, Fina}", "drilledBy some Major"),
    ],
)
def test_an_explanation_names_the_operator_or_generalises_it(rule, query, tmp_path):
    explainer = wells.explainer(tmp_path, rule)
    result = explainer.explain(ROW)
    assert result.explanations[0].query == query and not result.caveats
    assert "operators of wells.obda says" in " ".join(str(result).split())
    assert explainer.verify(query=query, prediction=True)


def test_a_number_is_a_value_and_lies_in_the_ontologys_ranges(tmp_path):
    deep = """:Deep owl:equivalentClass [ owl:onProperty :depth ; owl:someValuesFrom [
        a rdfs:Datatype ; owl:onDatatype xsd:integer ;
        owl:withRestrictions ([ xsd:minInclusive 2000 ]) ] ] ."""
    only_wildcats = {
        "m": (":well/{id} :depth {depth}", "SELECT * FROM well WHERE purpose = 'WILDCAT'")
    }
    rule = "depth > 1000 and purpose = WILDCAT"
    explainer = wells.explainer(tmp_path, rule, only_wildcats, ontology=wells.ONTOLOGY + deep)
    assert explainer.explain(ROW).explanations[0].query == "Deep"
    assert explainer.verify(query="depth value 1001", prediction=True) and explainer.verify(
        query="depth value 1000.0", prediction=False
    )


def test_a_row_may_be_the_object(tmp_path):
    mappings = {"m": (":c/{operator} :drilled :well/{id}", "SELECT * FROM well")}
    spec = wells.load(
        tmp_path,
        {"wells": wells.MAPPINGS["wildcats"], "again": wells.MAPPINGS["wells"], **mappings},
    )
    assert "inverse drilled value Elf" in wells.terms_of(spec, ROW)


def test_own_lines_build_on_the_mappings_terms(tmp_path):
    lines = (
        wells.ATTRIBUTES
        + """
        class ByElf equivalent to Wildcat and drilledBy value 'Elf'
        involves value <http://example.org/company/10> and depth > 100 -> Major
    """
    )
    assert {"ByElf", "Major"} <= wells.terms_of(wells.load(tmp_path, lines=lines), ROW)


def test_with_no_database_a_join_is_left_out_and_says_so(tmp_path):
    qualified = "SELECT w.id, c.number FROM well w JOIN company c ON w.operator = c.name"
    mappings = wells.MAPPINGS | {"operators": (wells.MAPPINGS["operators"][0], qualified)}
    (tmp_path / "m.rule").write_text("operator = Elf")
    explainer = obx.Explainer(tmp_path / "m.rule", wells.write_spec(tmp_path, mappings))
    assert "--database" in wells.causes(explainer.spec)["operators"][1]
    assert "operators of wells.obda" in str(explainer.explain(ROW).caveats)


@pytest.mark.parametrize(
    "query, is_touched",
    [
        ("Wildcat", True),
        ("Risky", True),
        ("Defined", True),
        ("not Wildcat", True),
        ("inBlock some Thing", True),
        ("inBlock value <http://example.org/block/1>", True),
        ("inBlock value <http://example.org/other/1>", False),
        ("drilledBy some Major", False),
        ("[depth > 5]", False),
    ],
)
def test_another_column_is_a_caveat_on_just_the_terms_that_it_could_give(
    query, is_touched, tmp_path
):
    mappings = wells.MAPPINGS | {
        "more": (":well/{id} a :Wildcat", "SELECT id FROM well WHERE block = '7/12'")
    }
    lines = (
        wells.ATTRIBUTES
        + """
        class Risky
        class Defined equivalent to Risky and drilledBy some Major
        Wildcat and depth > 100 -> Risky
    """
    )
    caveats = (
        wells.explainer(tmp_path, "depth > 5", mappings, lines)
        .verify(query=query, prediction=True)
        .caveats
    )
    assert any(own.kind == "mapping" for own in caveats) == is_touched


def test_an_explanation_and_reasons_carry_the_caveat_of_their_own_terms(tmp_path):
    mappings = wells.MAPPINGS | {
        "more": (":well/{id} a :Wildcat", "SELECT id FROM well WHERE twin = 1")
    }
    explainer = wells.explainer(tmp_path, "purpose = WILDCAT", mappings)
    with_data = obx.Explainer(tmp_path / "model.rule", explainer.spec, wells.table(tmp_path))
    for result in explainer.explain(ROW), with_data.reasons(ROW, method="effect"):
        assert "“Wildcat” only by 1 left-out mapping (more of wells.obda)" in str(result.caveats)


def test_a_class_of_individuals_that_cannot_be_read_is_a_caveat(tmp_path):
    mappings = wells.MAPPINGS | {"more": (":company/{n} a :Major", "SELECT n FROM majors")}
    explainer = wells.explainer(tmp_path, "operator in {Elf, Fina}", mappings)
    assert "more of wells.obda" in str(
        explainer.verify(query="involves some Major", prediction=True).caveats
    )
    assert not explainer.verify(query="involves some Company", prediction=True).caveats


def test_too_many_values_still_give_some_value(tmp_path):
    mappings = {"m": (":well/{id} :at :level/{depth}", "SELECT * FROM well")}
    explainer = wells.explainer(tmp_path, "depth is not missing", mappings)
    assert wells.causes(explainer.spec)["m"][0] == "values"
    assert (
        explainer.verify(query="at some Thing", prediction=True)
        and not explainer.verify(query="at some Thing", prediction=True).caveats
    )
    assert explainer.verify(query="at value <http://example.org/level/5>", prediction=True).caveats


def test_the_subject_with_the_primary_key_is_the_row_and_a_tie_is_asked_about(tmp_path):
    mappings = {
        name: (f":{name}/{{{column}}} a :Well", "SELECT * FROM well")
        for name, column in [("bore", "id"), ("block", "block")]
    }
    assert str(wells.load(tmp_path, mappings).imported.template) == wells.EX + "bore/{id}"
    with pytest.raises(obx.SpecError, match=r'end this line with as ".*bore/\{id\}" or as'):
        obx.load_spec(tmp_path / "wells.obx")
    text = (tmp_path / "wells.obx").read_text()
    (tmp_path / "wells.obx").write_text(
        text.replace("for well", f'for WELL as "{wells.EX}block/{{block}}"')
    )
    assert (
        str(obx.load_spec(tmp_path / "wells.obx").imported.template) == wells.EX + "block/{block}"
    )


def test_a_misspelt_table(tmp_path):
    path = wells.write_spec(tmp_path)
    path.write_text(path.read_text().replace("for well", "for wels"))
    with pytest.raises(obx.SpecError, match=r"wells.obx:2.*table wels; did you mean well\?"):
        obx.load_spec(path)


def test_check_accounts_for_every_mapping(tmp_path):
    typo = {"typo": (":well/{id} a :Wildcat", "SELECT id FROM well WHERE purpose = 'Wildcat'")}
    other = {"rigs": (":rig/{id} a :Rig", "SELECT id FROM rig")}
    text = " ".join(str(obx.check(wells.load(tmp_path, wells.MAPPINGS | typo | other))).split())
    for part in (
        "mappings about it: 5 used, 2 more in graphs and SPARQL alone, 0 left out",
        "about what rows are linked to: 2 about other things, and so of no account: 1",
        "block: wells (inBlock) of wells.obda",
        "typo of wells.obda never fires: it tests for 'Wildcat', and the category is 'WILDCAT'",
    ):
        assert part in text


@pytest.mark.parametrize("source", [["well.csv"], ["sqlite:///wells.db", "--table", "well"]])
def test_init_drafts_no_term_where_the_mappings_give_some(source, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    wells.write_spec(tmp_path)
    wells.table(tmp_path).to_csv("well.csv", index=False)
    files = "--mappings", "wells.obda", "--ontology", "terms.ttl", "--output", "draft.obx"
    assert run(capsys, "init", "--data", *source, *files).status == 0
    text = (tmp_path / "draft.obx").read_text()
    assert "purpose = WILDCAT ->" not in text and "-> Depth" in text and "attribute id" not in text
    assert run(capsys, "check", "draft.obx", "--data", *source).status == 0


def test_an_individual_that_each_row_has_to_itself_gives_qualified_terms(tmp_path):
    mappings = {
        "wells": (":well/{id} a :Well", "SELECT id FROM well"),
        "plans": (":well/{id} :plan :plan/{id}", "SELECT id FROM well WHERE depth > 1000"),
        "kinds": (":plan/{id} a :{purpose}", "SELECT * FROM well"),
        "blocks": (":plan/{id} a :Northern", "SELECT id FROM well WHERE block = '7/11'"),
    }
    explainer = wells.explainer(tmp_path, "depth > 1000 and purpose = WILDCAT", mappings)
    result = explainer.explain(ROW)
    assert result.explanations[0].query == "plan some WILDCAT" and not result.caveats
    assert "blocks of" in str(explainer.verify(ROW, "plan some Northern").caveats)
    query = "SELECT ?plan { ?well :plan ?plan . ?plan a :Northern }"
    assert explainer.sparql(query, wells.table(tmp_path)).plan.tolist() == [wells.EX + "plan/1"]


def test_a_row_with_no_key_has_no_terms(tmp_path):
    mappings = {"m": (":well/{operator} a :Well", "SELECT * FROM well")}
    assert wells.terms_of(wells.load(tmp_path, mappings), ROW | {"operator": None}) == set()


def test_init_drafts_a_key_as_categories(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    wells.write_spec(tmp_path)
    source = "--data", wells.make_database(tmp_path), "--table", "well"
    assert (
        "attribute twin: {1, 3} or missing"
        in run(capsys, "init", *source, "--mappings", "wells.obda").out
    )


def test_a_term_that_every_row_has_is_whole(tmp_path):
    more = {"more": (":well/{id} a :Well", "SELECT id FROM well WHERE twin = 1")}
    lines = wells.ATTRIBUTES + "class Big equivalent to Well and drilledBy some Major"
    explainer = wells.explainer(tmp_path, "depth > 5", wells.MAPPINGS | more, lines)
    assert not explainer.verify(ROW, "Big and Well").caveats


def test_the_files_prefixes_and_a_values_own_label_can_be_written(tmp_path):
    foreign = {
        "names": (
            ":company/{number} <http://xmlns.com/foaf/0.1/name> {name}",
            "SELECT * FROM company",
        )
    }
    lines = wells.ATTRIBUTES + 'label drilledBy value :company/10 "ours"'
    path = wells.write_spec(tmp_path, wells.MAPPINGS | foreign, lines)
    path.write_text(path.read_text().replace("prefix", "# prefix"))
    (tmp_path / "m.rule").write_text("operator = Elf")
    explainer = obx.Explainer(
        tmp_path / "m.rule", obx.load_spec(path, database=wells.make_database(tmp_path))
    )
    assert explainer.verify(ROW, "'ours' and :Wildcat")
    query = (
        "SELECT ?n { ?w a :Wildcat ; :drilledBy/<http://xmlns.com/foaf/0.1/name> ?n } ORDER BY ?n"
    )
    assert explainer.sparql(query, wells.table(tmp_path)).n.tolist() == ["Elf", "Fina"]


IN_OSLO = "[ owl:onProperty :in ; owl:hasValue :oslo ] rdfs:subClassOf :Major ."
IN_A_CAPITAL = "[ owl:onProperty :in ; owl:someValuesFrom :Capital ] rdfs:subClassOf :Major ."
CAPITAL = ":oslo a :Capital ."
OWNS_MAJORS = ":Capital rdfs:subClassOf [ owl:onProperty :has ; owl:allValuesFrom :Major ] ."
GULF = "<http://example.org/company/30>"
OF_GULF = "SELECT number FROM company WHERE name = 'Gulf'"


@pytest.mark.parametrize(
    "axioms, target",
    [
        (f"{IN_OSLO} {GULF} :in :oslo .", None),
        (IN_OSLO, ":company/{number} :in :oslo"),
        (IN_A_CAPITAL + CAPITAL, ":company/{number} :in :oslo"),
        (f"{IN_A_CAPITAL} {GULF} :in :oslo .", ":oslo a :Capital"),
        (OWNS_MAJORS + CAPITAL, ":oslo :has :company/{number}"),
        (
            "[ owl:onProperty :depth ; owl:hasValue 30 ] rdfs:subClassOf :Major .",
            ":company/{number} :depth {number}",
        ),
    ],
)
def test_an_individual_has_the_classes_that_follow_from_its_own_links(axioms, target, tmp_path):
    mappings = wells.MAPPINGS | ({"more": (target, OF_GULF)} if target else {})
    explainer = wells.explainer(
        tmp_path, "operator in {Elf, Fina}", mappings, ontology=wells.ONTOLOGY + axioms
    )
    verdict = explainer.verify(ROW, "drilledBy some Major")
    assert verdict.counterexample["operator"] == "Gulf"


@pytest.mark.parametrize(
    "target, sql, query",
    [
        (
            ":well/{id} :drilledBy :company/10",
            "SELECT id FROM well WHERE twin = 1",
            "involves some Major",
        ),
        (
            ":company/{number} a :Old",
            "SELECT number FROM company LIMIT 1",
            "drilledBy some Veteran",
        ),
        (":well/2 a :Wildcat", "SELECT * FROM well", "Wildcat"),
        ("<{iri}> a :Wildcat", "SELECT 'urn:' || id AS iri FROM well", "Wildcat"),
        (":well/{id} a :Wildcat", "SELECT id FROM archive.well WHERE depth > 1", "Wildcat"),
    ],
)
def test_what_could_give_a_term_in_a_roundabout_way_is_a_caveat(target, sql, query, tmp_path):
    ontology = wells.ONTOLOGY + "[ owl:intersectionOf (:Old :Major) ] rdfs:subClassOf :Veteran ."
    explainer = wells.explainer(
        tmp_path, "depth > 5", wells.MAPPINGS | {"more": (target, sql)}, ontology=ontology
    )
    assert "more of wells.obda" in str(explainer.verify(ROW, query).caveats)


@pytest.mark.parametrize(
    "target, axioms",
    [
        (":well/{id} :drilledBy :plan/{id}", ""),
        (":plan/{id} :in :oslo", IN_OSLO),
        (":plan/2 a :Company", ""),
        (":well/{id} a :Well", "<http://example.org/plan/2> a :Company ."),
    ],
)
def test_more_about_a_rows_own_individual_is_a_caveat(target, axioms, tmp_path):
    mappings = {
        "plans": (":well/{id} :plan :plan/{id}", "SELECT id FROM well"),
        "kinds": (":plan/{id} a :Company", "SELECT id FROM well WHERE purpose = 'WILDCAT'"),
        "more": (target, "SELECT id FROM well WHERE purpose = 'APPRAISAL'"),
    }
    explainer = wells.explainer(
        tmp_path, "purpose = WILDCAT", mappings, ontology=wells.ONTOLOGY + axioms
    )
    assert "plans of wells.obda" in str(explainer.verify(ROW, "plan some Company").caveats)


def test_a_transitive_role_is_followed_upward_only(tmp_path):
    inside = (":company/{number} :drilledBy :size/{size}", "SELECT * FROM company")
    only_elf = (":well/{id} :drilledBy :company/10", "SELECT id FROM well WHERE operator = 'Elf'")
    ontology = wells.ONTOLOGY + ":drilledBy a owl:TransitiveProperty ."
    spec = wells.load(tmp_path, {"inside": inside, "elf": only_elf}, ontology=ontology)
    assert "drilledBy value <http://example.org/size/major>" in wells.terms_of(spec, ROW)
    assert wells.EX + "company/20" not in spec.imported.descriptions.statements


def test_init_keeps_a_number_that_the_model_reads_as_an_amount(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    wells.write_spec(tmp_path)
    (tmp_path / "m.rule").write_text("twin >= 2")
    source = "--data", wells.make_database(tmp_path), "--table", "well", "--model", "m.rule"
    assert "attribute twin: integer" in run(capsys, "init", *source, "--mappings", "wells.obda").out
