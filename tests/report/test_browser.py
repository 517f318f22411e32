"""The report as its reader meets it, in Chromium."""

import shutil

import pytest

from tests.report.test_report import MARKUP, marked_up
from tests.review.reviewed import ATTRIBUTES, customers, movie_explainer, movies, shop

MOVIES = movies().assign(film_id=range(1, 485))


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    movie_explainer().report(MOVIES, path, id_column="film_id", suggest_for=5, changes=2)
    return path


@pytest.fixture
def visit(browser):
    errors, pages = [], []

    def visit(path, ending="", **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path.as_uri() + ending)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not errors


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
    assert "is invented" in gap.text_content("#list") and gap.locator("tr.differs").count() >= 2
    assert gap.text_content(".proof .raw") == "famous_cast = yes" and gap.evaluate("scrollY") > 0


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
    page.click(".proof summary"), page.click("#hierarchy summary")
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    assert f"gets the prediction {MARKUP}" in page.inner_text("#list") and "obx" in page.title()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


@pytest.mark.parametrize(
    ("size", "options", "shown"),
    [
        (9, {}, "Proved: every"),
        (9, {"timeout": 0}, "No explanation was proved"),
        (9, {"prove": 0}, "none was sought"),
        (0, {}, "0 of 0 rows"),
    ],
)
def test_without_mappings_proofs_or_rows(visit, tmp_path, size, options, shown):
    shop("tree", ATTRIBUTES).report(
        customers()[:size], tmp_path / "r.html", suggest_for=0, **options
    )
    text = visit(tmp_path / "r.html", "?search=%230").text_content("main")
    assert shown in text and "has no terms" in text
