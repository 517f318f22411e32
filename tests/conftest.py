import os
import shutil
import signal
from threading import Timer

import pytest


@pytest.fixture
def press_ctrl_c():
    """Call it with a delay in seconds."""
    # A shell starts background jobs with the signal ignored, and obx leaves it so.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    timers = []

    def press(delay):
        timers.append(Timer(delay, os.kill, [os.getpid(), signal.SIGINT]))
        timers[-1].start()

    yield press
    for timer in timers:
        timer.cancel()
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Call it with an address. An error in the page's script fails the test."""
    errors, pages = [], []

    def open_page(address, **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors


@pytest.fixture(scope="session")
def postgresql():
    from tests.databases import postgresql_server

    with postgresql_server() as url:
        yield url


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def empty_database(request, tmp_path):
    """The URL of a database of each kind."""
    if request.param != "postgresql":
        return f"{request.param}:///{tmp_path / 'empty.db'}"
    from tests.databases import execute

    url = request.getfixturevalue("postgresql")
    execute(url, "DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
    return url
