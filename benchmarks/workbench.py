"""The workbench on the cards model, as Chromium shows it: `python -m benchmarks.workbench`."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import joblib
from playwright.sync_api import sync_playwright

from benchmarks.measuring import duration, heading, line
from tests import workloads
from tests.paths import shared
from tests.workbench.running import workbench_process

LONG_WAIT_MILLISECONDS = 600_000

# From the input event until the new count is in the page.
TIME_A_COUNT = """(number) => new Promise((resolve) => {
  const field = document.querySelector("input.number"), start = performance.now();
  new MutationObserver(() => resolve((performance.now() - start) / 1000))
    .observe(document.querySelector(".use"), { childList: true });
  field.value = number;
  field.dispatchEvent(new Event("input"));
})"""

# A term, and numbers to move its first cut to.
CUTS = {
    "a cut on one attribute": ("LowLimit", range(20_000, 220_000, 10_000)),
    "a cut that two terms share": ("RecentArrears", range(-2, 9)),
    "a cut in arithmetic": ("HighUtilisation", [tenths / 10 for tenths in range(50, 100, 3)]),
}


def seconds_until(page, selector, start):
    page.wait_for_selector(selector, timeout=LONG_WAIT_MILLISECONDS)
    return time.perf_counter() - start


def time_preview(page, title, keeps=False):
    start = time.perf_counter()
    page.click("text=See before and after")
    sample = seconds_until(page, "#changed", start)
    if keeps:
        whole = seconds_until(page, "dialog >> text=On all", start)
        line(f"before and after: {title}", duration(sample), f"all rows: {duration(whole)}")
        page.click("dialog button.primary")
        page.wait_for_selector("text=Kept")
    else:
        line(f"before and after: {title}", duration(sample), "")
        page.keyboard.press("Escape")


def time_edits(page, address):
    for title, (term, numbers) in CUTS.items():
        page.goto(f"{address}#cut?id={term}&index=0")
        page.wait_for_selector("h1 >> text=Move a cut")
        page.wait_for_timeout(500)
        times = [page.evaluate(TIME_A_COUNT, number) for number in numbers]
        worst = f"worst: {duration(max(times))}"
        line(f"the count under {title}", duration(statistics.median(times)), worst)
        page.fill("input.number", str(numbers[4]))
        time_preview(page, title)

    page.goto(f"{address}#name?attribute=paid_2")
    page.fill("[aria-label='The highest paid_2']", "1500")
    page.fill("text=Its name", "small payment a month ago")
    time_preview(page, "a new term", keeps=True)


def main():
    model, rows = workloads.cards("cards")
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        joblib.dump(model, folder / "cards.joblib")
        rows[:20_000].to_csv(folder / "cards.csv", index=False)
        shutil.copyfile(shared("data", "cards.obx"), folder / "cards.obx")
        inputs = "cards.obx", "--model", "cards.joblib", "--trust-pickle", "--data", "cards.csv"
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        heading("what", "time", "")
        start = time.perf_counter()
        with workbench_process(folder, *inputs, "--threshold", "0.3") as running:
            page.goto(running.address)
            line(
                "from the command to the first page", duration(seconds_until(page, "h1", start)), ""
            )
            sample = seconds_until(page, ".share", start)
            whole = seconds_until(page, "text=On all", start)
            line("to its figures on the sample", duration(sample), f"all rows: {duration(whole)}")
            time_edits(page, running.address)


if __name__ == "__main__":
    main()
