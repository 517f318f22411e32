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
