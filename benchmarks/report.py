"""The report on 30,000 rows, and the time that Chromium takes: `python -m benchmarks.report`."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import obx
from benchmarks.measuring import duration, heading, line, timed
from tests import workloads
from tests.paths import shared


def main():
    model, rows = workloads.cards("cards")
    explainer = obx.Explainer(model, shared("data", "cards.obx"), threshold=0.3)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        _, writing = timed(explainer.report, rows, path, suggest_for=0, prove=20, n_jobs=2)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        _, opening = timed(page.goto, path.as_uri())
        _, searching = timed(page.fill, "#search", "age>60")
        heading("rows", "writing", "size", "opening", "a search")
        size = f"{path.stat().st_size / 1e6:.1f} MB"
        line(f"{len(rows):,}", duration(writing), size, duration(opening), duration(searching))


if __name__ == "__main__":
    main()
