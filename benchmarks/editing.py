"""`with_spec` on the cards model, beside a new Explainer: `python -m benchmarks.editing`."""

import statistics
import warnings

import obx
from benchmarks.measuring import duration, heading, line, timed
from tests import workloads
from tests.paths import shared

RUNS = 7


def main():
    model, rows = workloads.cards("cards")
    data, row = rows[:20_000], rows.iloc[20_001]
    text = shared("data", "cards.obx").read_text()
    edits = {
        "a new term": text + "\nclass Stretched\nbill_1 > 100000 and age < 30 -> Stretched\n",
        "an `assume` line that some rows break": text + "\nassume age >= 23 or delay_1 < 1\n",
        "another domain": text.replace("attribute age: integer 21", "attribute age: integer 18"),
    }
    explainer = obx.Explainer(model, obx.parse_spec(text), data, threshold=0.3)
    explainer.reasons(row)
    heading("edit", "parsing it", "with_spec", "a new Explainer", "first reasons after each")
    for title, edit in edits.items():
        if edit == text:
            raise SystemExit(f"{title} changes nothing")
        runs = []
        for _ in range(RUNS):
            spec, parsing = timed(obx.parse_spec, edit)
            edited, editing = timed(explainer.with_spec, spec)
            runs.append((parsing, editing))
        new, anew = timed(obx.Explainer, model, obx.parse_spec(edit), data, threshold=0.3)
        (ours, first), (theirs, first_anew) = (
            timed(own.reasons, row, timeout=None) for own in (edited, new)
        )
        if ours.to_dict() != theirs.to_dict():
            raise SystemExit("with_spec gives other reasons than a new Explainer")
        medians = map(duration, map(statistics.median, zip(*runs, strict=True)))
        line(title, *medians, duration(anew), f"{duration(first)} and {duration(first_anew)}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*count in no coverage")
    main()
