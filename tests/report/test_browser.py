"""The report as its reader meets it, in Chromium."""

import pandas as pd
import pytest

import obx
from tests import workloads
from tests.report.test_report import MARKUP, marked_up
from tests.review.reviewed import ATTRIBUTES, customers, movie_explainer, movies, shop

MOVIES = movies().assign(film_id=range(1, 485))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    movie_explainer().report(MOVIES, path, id_column="film_id", suggest_for=5, changes=2)
    return path


@pytest.fixture
def visit(open_page):
    return lambda path, ending="", **options: open_page(path.as_uri() + ending, **options)


def count(page):
    return int(page.inner_text("#count").split()[0])


def test_a_row_opens_on_its_reasons_and_its_proof_is_folded(visit, report):
    page = visit(report, "#row=1")
    assert page.locator("details.row").count() == 25 and count(page) == 484
    shown = page.inner_text("#row-1")
    assert (
        "weight" in shown
        and "What would change" in shown
        and "Proved: every possible instance" not in shown
    )
    best = visit(report, "?search=%23481").text_content("#list")
    assert "public is 10, and line 9 says" in best and "is a kind of “cult movie”" in best
    gap = visit(report, "?search=%23300")
    assert (
        "The real row #301" in gap.text_content("#list") and gap.locator("tr.differs").count() >= 2
    )
    assert gap.text_content(".full .raw") == "famous_cast = yes" and gap.evaluate("scrollY") > 0


def test_the_address_holds_the_view(visit, report):
    page = visit(report)
    page.select_option("#by-class", "1")
    some = count(page)
    page.fill("#search", "critic > 8")
    page.locator("details.row > summary").nth(3).click()
    opened, fewer = page.get_attribute("details.row[open]", "id"), count(page)
    page.reload()
    assert (page.get_attribute("details.row[open]", "id"), count(page)) == (opened, fewer)
    page.go_back(), page.go_back()
    assert (page.input_value("#search"), page.input_value("#by-class")) == ("", "1")
    assert fewer < count(page) == some < 484


def test_searches(visit, report):
    page, explainer = visit(report), movie_explainer()
    cult = len(explainer.sparql("SELECT ?r { ?r a :CultMovie }", MOVIES))
    for typed, expected in {
        "critic=1": 44,
        "critic=1.0": 44,
        "critic>8 low_budget=yes": 44,
        "film_id=150": 1,
        "Cult Movie": cult,
        '"cult movie" critic>=0': cult,
    }.items():
        page.fill("#search", typed)
        assert count(page) == expected, typed
    page.fill("#search", "10")
    assert page.locator("details.row").first.get_attribute("id") == "row-9" and count(page) > 1


def test_a_rule_or_a_term_lists_its_rows(visit, report):
    page = visit(report)
    page.locator("button.rule").first.click()
    first = movie_explainer().summary(MOVIES).classes[0].rules[0]
    assert count(page) == first.mask(MOVIES).sum()
    page.click("#hierarchy summary")
    page.locator("#picture button", has_text="cult movie").click()
    assert "cult movie" in page.inner_text("#count") and count(page) < 484


def test_the_keyboard_copying_and_printing(visit, report):
    page = visit(report, permissions=["clipboard-read", "clipboard-write"])
    page.press("#more", "Enter")
    assert page.evaluate("document.activeElement.parentNode.id") == "row-25"
    page.click("#copy")
    assert page.evaluate("navigator.clipboard.readText()") == page.text_content("#suggested")
    page.emulate_media(media="print")
    assert all(item.is_visible() for item in page.locator(".covers li").all())
    assert page.eval_on_selector("#suggested", "pre => pre.scrollHeight <= pre.clientHeight")


def test_without_a_script_the_page_says_what_it_lacks(visit, report):
    page = visit(report, java_script_enabled=False)
    assert page.is_visible("button.rule >> nth=0") and not page.is_visible("#search")
    assert "need JavaScript" in page.content()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_long_markup_stays_text_and_wraps_on_a_phone(visit, tmp_path, scheme):
    marked_up(tmp_path)
    phone = {"viewport": {"width": 340, "height": 700}, "color_scheme": scheme}
    page = visit(tmp_path / "report.html", "#row=0", **phone)
    page.click(".full summary"), page.click("#hierarchy summary")
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    assert f"gets the prediction {MARKUP}" in page.inner_text("#list") and "obx" in page.title()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


@pytest.mark.parametrize(
    ("size", "options", "shown"),
    [
        (9, {}, "Proved: every"),
        (9, {"timeout": 0}, "No explanation was proved"),
        (9, {"prove": 0}, "No full proof was sought"),
        (0, {}, "0 of 0 rows"),
    ],
)
def test_without_mappings_proofs_or_rows(visit, tmp_path, size, options, shown):
    shop("tree", ATTRIBUTES).report(
        customers()[:size], tmp_path / "r.html", suggest_for=0, **options
    )
    text = visit(tmp_path / "r.html", "?search=%230").text_content("main")
    assert shown in text and "has no terms" in text


@pytest.fixture(scope="module")
def heart(tmp_path_factory):
    path = tmp_path_factory.mktemp("heart") / "report.html"
    rows, _ = workloads.table("heart")
    workloads.explainer("heart", "forest").report(rows, path, suggest_for=0, prove=25)
    return path


def test_words_and_conditions_mix_in_a_search(visit, heart):
    page, (rows, _) = visit(heart), workloads.table("heart")
    older, women, pain_free = (
        rows.age >= 65,
        rows.sex == "female",
        rows.chest_pain == "asymptomatic",
    )
    present = workloads.model("heart", "forest").predict(rows) == "present"
    for typed, expected in {
        "older adult sex=female": older & women,
        "sex is female and older adult": older & women,
        "pain free age>60": pain_free & (rows.age > 60),
        "pain free, age ≥ 60, woman": pain_free & (rows.age >= 60) & women,
        "“older adult” sex = “female”": older & women,
        "age is 63": rows.age == 63,
        "sex is not female": ~women,
        "chest pain is typical angina and age is under 60": (rows.chest_pain == "typical_angina")
        & (rows.age < 60),
        "prediction=present": present,
        "forty five or older woman": (rows.age >= 45) & women,
        "older adult or pain free, not woman": (older | pain_free) & ~women,
        "age over 60 woman": (rows.age > 60) & women,
        "age between 40 and 49, woman": rows.age.between(40, 49) & women,
        "40<=age<50": rows.age.between(40, 49),
        "60 < age, woman": (rows.age > 60) & women,
        "thal is missing": rows.thal.isna(),
    }.items():
        page.fill("#search", typed)
        assert count(page) == expected.sum() > 0, typed
    page.fill("#search", "older adult age<70 zebra")
    chips = page.locator("#understood .chip").all_inner_texts()
    assert chips == ["the term “older adult”", "age < 70", "the text “zebra”"]


def is_in_view(page, selector):
    return 0 <= page.locator(selector).bounding_box()["y"] + 1 < page.viewport_size["height"]


def test_a_row_stays_in_view_when_it_opens_and_after_back(visit, heart):
    page = visit(heart, "#row=1")
    page.click("#row-2 > summary")
    assert is_in_view(page, "#row-2") and page.locator("details.row[open]").count() == 1
    page.click("#more")
    page.click("#row-30 > summary")
    page.locator("#row-30 button.chip").first.click()
    page.go_back()
    assert page.locator("details.row").count() == 50 and is_in_view(page, "#row-30[open]")
    page.evaluate("location.hash = 'row=200'")
    page.wait_for_selector("#row-200[open]")
    assert is_in_view(page, "#row-200")
    page.click("nav >> text=Caveats")
    page.go_back()
    assert page.is_visible("#row-200[open]")
    page.go_back()
    assert is_in_view(page, "#row-30[open]")


def test_links_move_the_focus_and_the_address(visit, heart):
    page = visit(heart)
    page.press("nav >> text=Proofs", "Enter")
    assert page.evaluate("document.activeElement.parentNode.id") == "proofs"
    assert is_in_view(visit(heart, "#" + page.url.partition("#")[2]), "#proofs")
    page.press("button.rule >> nth=0", "Enter")
    assert page.evaluate("document.activeElement.parentNode.id") == "rows"
    assert page.url.endswith("#rule=0")


def test_a_rules_figures_agree_with_its_list(visit, heart):
    page, (rows, _) = visit(heart), workloads.table("heart")
    summary = workloads.explainer("heart", "forest").summary(rows, timeout=1)
    rules = [rule for own in summary.classes for rule in own.rules]
    number, rule = next((n, r) for n, r in enumerate(rules) if r.exception_is_real)
    shown, fitting = page.inner_text("#summary"), rule.mask(rows)
    assert f"of {rule.precision.rows} held-out rows" in shown and f"{fitting.sum()} rows, " in shown
    assert "weak: too few to assure the 95% asked for" in shown
    page.locator("button.rule").nth(number).click()
    assert count(page) == fitting.sum()
    assert f"on the {rule.precision.rows} of them that were held out" in page.inner_text("#count")
    page.click("#count >> text=exception")
    others = workloads.model("heart", "forest").predict(rows) != rule.prediction
    assert count(page) == (fitting & others).sum()


def test_printing_lists_every_row_on_white(visit, heart):
    page = visit(heart, color_scheme="dark")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details.row").count() == 303
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(27, 36, 48)"
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("details.row").count() == 25


def test_right_to_left_text_keeps_its_neighbours_in_order(visit, tmp_path):
    spec = obx.parse_spec(
        'attribute a: integer 0..9\nattribute b: integer 0..9\nclass A "גבוה"\nclass B "נמוך"\n'
        "a > 4 -> A\nb < 5 -> B"
    )
    (tmp_path / "model.rule").write_text("a > 4 and b < 5")
    rows = pd.DataFrame({"a": [*range(10)] * 10, "b": sorted([*range(10)] * 10), "name": "דנה"})
    explainer = obx.Explainer(tmp_path / "model.rule", spec)
    explainer.report(rows, tmp_path / "r.html", id_column="name", suggest_for=0)
    page = visit(tmp_path / "r.html")
    page.locator("button.rule").last.click()
    for selector in "#count bdi", "#row-5 > summary > :last-child > bdi":
        first, second = (own.bounding_box()["x"] for own in page.locator(selector).all())
        assert first < second


def test_a_category_that_reads_like_a_comparison_is_found(visit, tmp_path):
    rows = workloads.table("credit")[0][:60]
    workloads.explainer("credit", "tree").report(rows, tmp_path / "r.html", suggest_for=0, prove=0)
    page = visit(tmp_path / "r.html")
    page.fill("#search", "savings is below_100")
    assert count(page) == (rows.savings == "below_100").sum() > 0
