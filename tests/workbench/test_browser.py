"""The workbench as its user meets it, in Chromium."""

import shutil

import pandas as pd
import pytest
import rdflib
import skops.io

from obx.space.spelling import quote
from tests import workloads
from tests.paths import ROOT
from tests.report.test_report import MARKUP
from tests.workbench.clinic import ATTRIBUTES, PATIENTS, TERMS, write_inputs
from tests.workbench.running import workbench_process

ORIGINAL = ATTRIBUTES + TERMS


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbench")
    with workbench_process(folder, *write_inputs(folder)) as running:
        yield running.address, folder / "clinic.obx"


@pytest.fixture
def spec(clinic):
    clinic[1].write_text(ORIGINAL)
    return clinic[1]


@pytest.fixture
def visit(open_page, clinic, spec):
    return lambda view="", **options: open_page(f"{clinic[0]}#{view}", **options)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def keep(page):
    page.wait_for_selector("#changed")
    press(page, "Keep")
    page.wait_for_selector("#notice >> text=Kept")


def tab_to(page, words):
    """Press Tab until the focus is on the control with this text or label."""
    focused = """() => { const node = document.activeElement;
        return (node.ariaLabel ?? node.labels?.[0]?.innerText ?? node.innerText).trim() }"""
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate(focused) == words:
            return
    pytest.fail(f"Tab never reaches {words}")


def test_the_tutorial(open_page, tmp_path):
    for folder in "mappings", "ontologies":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    skops.io.dump(workloads.model("heart", "forest"), tmp_path / "heart.skops")
    spec, table = tmp_path / "mappings/heart.obx", ROOT / "examples/data/heart.csv"
    original = spec.read_text()
    with workbench_process(tmp_path, spec, "--model", "heart.skops", "--data", table) as running:
        page = open_page(running.address)
        page.click("td a[href^='#row']")
        press(page, "Find a proof")
        page.wait_for_selector(".chip.raw")

        follow(page, "Overview")
        follow(page, "Name a term")
        page.select_option("[aria-label='An attribute']", "max_heart_rate")
        press(page, "Add attribute")
        page.get_by_label("The highest max_heart_rate", exact=True).fill("120")
        page.fill("text=Its name", "very low peak rate")
        press(page, "See before and after")
        page.wait_for_selector("dialog td >> text=very low peak rate")
        keep(page)
        assert spec.read_text().endswith("max_heart_rate < 120 -> VeryLowPeakRate\n")
        press(page, "Undo")
        page.wait_for_selector("text=Undone")
        assert spec.read_text() == original

        follow(page, "Terms")
        follow(page, "stage 1 hypertensive")
        follow(page, "Move this cut")
        page.fill("input.number", "125")
        page.uncheck("text=“elevated blood pressure”")
        press(page, "See before and after")
        page.wait_for_selector("dialog >> text=A case whose resting_bp is 12")
        assert page.get_by_role("button", name="Keep").is_disabled()
        press(page, "Go back")

        follow(page, "Test a belief")
        page.select_option("[aria-label='A term']", label="reversible defect")
        press(page, "Add term")
        press(page, "Test it")
        page.wait_for_selector("text=With all of these too")
        assert "real exceptions" in page.inner_text("#answer")


def test_a_term_is_named_and_undone_by_keyboard_alone(visit, spec):
    page = visit(viewport={"width": 1024, "height": 600}, color_scheme="dark")
    page.wait_for_selector(".share")
    tab_to(page, "Name a term on pulse")
    page.keyboard.press("Enter")
    page.wait_for_selector(".histogram")
    tab_to(page, "The lowest pulse, as a slider")
    for _ in range(6):
        page.keyboard.press("ArrowRight")
    page.wait_for_selector(f".count >> text={(PATIENTS.pulse >= 6).sum()} rows")
    tab_to(page, "Its name")
    page.keyboard.type("fast")
    page.keyboard.press("Tab")
    page.keyboard.type("risk")
    page.wait_for_selector(".results button")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    tab_to(page, "See before and after")
    page.keyboard.press("Enter")
    page.wait_for_selector("#changed")
    tab_to(page, "Keep")
    page.keyboard.press("Enter")
    page.wait_for_selector("text=Kept")
    assert spec.read_text().endswith('"fast" subclass of AtRisk\npulse >= 6 -> Fast\n')
    tab_to(page, "Undo")
    page.keyboard.press("Enter")
    page.wait_for_selector("text=Undone")
    assert spec.read_text() == ORIGINAL


def test_the_count_follows_a_moving_cut(visit, spec):
    page = visit("cut?id=Older&index=0")
    page.fill("[type=range]", "41")
    page.wait_for_selector(f".use >> text={(PATIENTS.age >= 41).sum()} rows")
    press(page, "See before and after")
    keep(page)
    page.wait_for_selector("h1 >> text=aged 41 or more")


def test_a_row_follows_its_values(visit):
    page = visit("row?number=0")
    for name, value in ("age", "59"), ("pulse", "9"):
        page.fill(f".what-if >> text={name}", value)
    page.wait_for_selector("#decision >> text=aged 50 or more")
    page.fill(".what-if >> text=age", "200")
    page.wait_for_selector("#decision .problems")
    press(page, "Back to the row's own values")
    page.wait_for_selector("#decision >> text=Prediction:")


def test_a_plan_does_not_outlive_the_values_that_it_was_for(visit):
    page = visit("row?number=0")
    press(page, "Find a way to another prediction")
    page.wait_for_selector("#plan >> text=It would be")
    page.fill(".what-if >> text=age", "59")
    page.wait_for_selector("#plan >> text=It would be", state="detached")


def test_a_wording_and_a_code_reach_the_rows(visit, spec):
    page = visit("reasons")
    page.get_by_label("The wording of Smoker").fill("You smoke")
    page.get_by_label("The code of Smoker").fill("07")
    press(page, "See before and after")
    keep(page)
    assert 'reason Smoker "You smoke" code "07" for 1\n' in spec.read_text()
    follow(page, "Rows")
    page.wait_for_selector("text=You smoke (code 07)")


def test_a_suggestion_is_accepted_under_another_name(visit, spec):
    page = visit("suggestions")
    page.locator("td [type=text]").first.fill("my own word")
    press(page, "See before and after")
    keep(page)
    assert 'class MyOwnWord "my own word"' in spec.read_text()


def test_a_second_tab_overwrites_nothing_and_keeps_its_input(visit, spec):
    first, second = visit("term?id=Young"), visit("term?id=Smoker")
    for page, label in (first, "junior"), (second, "smokes"):
        page.fill("text=Its name", label)
        press(page, "Rename")
        page.wait_for_selector("#changed")
    keep(first)
    press(second, "Keep")
    second.wait_for_selector("text=nothing was saved")
    keep(second)
    assert '"junior"' in spec.read_text() and '"smokes"' in spec.read_text()
    first.fill("text=Its name", "half typed")
    spec.write_text(ORIGINAL + "# from an editor\n")
    first.wait_for_selector("text=What you entered here is still there")
    assert first.input_value("text=Its name") == "half typed"


def test_errors_from_outside_show_in_place_and_are_mended(visit, spec):
    page = visit()
    page.wait_for_selector(".share")
    spec.write_text(ORIGINAL.replace("age < 30", "agee < 30"))
    page.wait_for_selector(".backdrop > :nth-child(9).error >> text=did you mean age")
    page.fill("textarea", ORIGINAL)
    page.wait_for_selector("text=No errors.")
    press(page, "See before and after")
    page.wait_for_selector("dialog >> text=On all")
    press(page, "Keep")
    page.wait_for_selector(".share")
    assert spec.read_text() == ORIGINAL


def test_long_work_can_be_cancelled_and_started_again(visit):
    page = visit("export")
    held = []
    page.route("**/ask/report", lambda route: held.append(route), times=1)
    press(page, "Download the report")
    press(page, "Cancel")
    for route in held:
        route.abort()
    with page.expect_download() as download:
        press(page, "Start again")
    assert "What does this model do?" in download.value.path().read_text()
    with page.expect_download() as download:
        press(page, "Download the terms")
    graph = rdflib.Graph().parse(download.value.path(), format="turtle")
    assert rdflib.Literal("aged 50 or more") in graph.objects()


def test_markup_stays_text_on_every_page_and_nothing_else_is_fetched(open_page, tmp_path):
    name, value = quote(f"a{MARKUP}", "`"), quote(MARKUP)
    (tmp_path / "s.obx").write_text(
        f"attribute {name}: {{{value}, plain}}\nattribute n: integer 0..9\nclass Odd {value}\n"
        f"{name} = {value} and n > 2 -> Odd\nreason Odd {value} code {value} for true\n"
    )
    (tmp_path / "m.rule").write_text(f"{name} = {value} and n > 4")
    rows = pd.DataFrame({f"a{MARKUP}": [MARKUP, "plain"] * 5, "n": range(10), "id": MARKUP})
    rows.to_csv(tmp_path / "t.csv", index=False)
    inputs = "s.obx", "--model", "m.rule", "--data", "t.csv", "--id", "id"
    with workbench_process(tmp_path, *inputs) as running:
        page = open_page(running.address, viewport={"width": 1024, "height": 600})
        views = "overview terms term?id=Odd redefine?id=Odd cut?id=Odd&index=0 belief?term=Odd"
        for view in *views.split(), "rows", "row?number=6", "reasons", "text", "export":
            page.goto(f"{running.address}#{view}")
            page.reload()
            page.locator("main", has_text=MARKUP).wait_for()
            assert (page.locator("script").count(), page.locator("img").count()) == (1, 0), view
            assert page.evaluate("document.documentElement.scrollWidth") <= 1024, view
            fetched = page.evaluate("performance.getEntriesByType('resource').map((r) => r.name)")
            assert all(own.startswith(f"http://127.0.0.1:{running.port}/") for own in fetched)


def test_what_was_entered_outlives_leaving_the_view_and_reloading(visit):
    page = visit("name?attribute=pulse")
    page.get_by_label("The lowest pulse", exact=True).fill("4,5")
    page.wait_for_selector("text=Write it with a decimal point")
    page.fill("text=Its name", "half done")
    follow(page, "Reasons")
    page.get_by_label("The code of Smoker").fill("07")
    page.reload()
    assert page.get_by_label("The code of Smoker").input_value() == "07"
    page.go_back()
    assert page.input_value("text=Its name") == "half done"
    assert page.get_by_label("The lowest pulse", exact=True).input_value() == "4,5"
    press(page, "Start afresh")
    page.wait_for_selector("text=Choose some values of pulse")
    assert page.input_value("text=Its name") == ""


def test_a_proof_does_not_outlive_the_terms_that_it_was_about(visit, spec):
    spec.write_text(proved := ORIGINAL + "age < 25 and pulse < 2 and smokes = no -> Fit\n")
    page = visit("belief?term=Fit")
    page.select_option("text=…gets the prediction", "0")
    press(page, "Test it")
    page.wait_for_selector("#answer h2 >> text=Proved")
    spec.write_text(proved.replace("age < 25 and pulse < 2 and smokes = no", "pulse > 1"))
    page.wait_for_selector("#answer >> text=real exceptions")


def test_a_draft_of_reasons_brings_back_no_line_that_was_deleted(visit, spec):
    spec.write_text(ORIGINAL + 'reason Older "Age" for 1\nreason Smoker for 1\n')
    page = visit("reasons")
    page.get_by_label("The code of Smoker").fill("07")
    spec.write_text(ORIGINAL + "reason Smoker for 1\n")
    page.wait_for_selector("text=has been read again")
    press(page, "See before and after")
    keep(page)
    assert spec.read_text() == ORIGINAL + 'reason Smoker code "07" for 1\n'


def test_typed_text_takes_in_an_error_from_outside(visit, spec):
    page = visit("text")
    page.fill("textarea", "# mine\n" + ORIGINAL)
    spec.write_text(ORIGINAL + "garbage here\n")
    page.wait_for_selector(".backdrop .error")
    assert page.input_value("textarea") == "# mine\n" + ORIGINAL + "garbage here\n"
