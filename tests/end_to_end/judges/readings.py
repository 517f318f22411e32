"""Judges what obx makes of inputs that do not quite match the model.

It may refuse each of them. If it does not, it must predict as the model does on that very frame.
"""

import math
from dataclasses import replace

import obx
from tests.end_to_end.drawing.specifications import declaration
from tests.end_to_end.drawing.tables import Layout
from tests.end_to_end.models import RuleModel


def judge_other_gaps(trial):
    """The frame has None where the model was fitted on NaN, or the reverse."""
    case = trial.case
    has_a_gap = any(one.is_text and one.missing for one in case.layout.attributes)
    if not has_a_gap or isinstance(case.model, RuleModel):
        return
    # For another gap, get_dummies names its column otherwise, which is before obx and the model.
    if any(name.endswith("_<NA>") for name in case.model.dummies):
        return
    layouts = [
        with_text_columns(case.layout, "pandas", dtype="object", gap=None),
        with_text_columns(case.layout, "pandas", dtype="object", gap=math.nan),
        with_text_columns(case.layout, "polars", dtype="str"),
    ]
    for layout in layouts:
        model = replace(case.model, layout=layout)
        if layout == case.layout or not accepts(model, case.rows):
            continue
        with trial.claim("other gap"):
            judge_reading(trial, model, trial.specification_file)


def with_text_columns(layout, library, **changes):
    attributes = [replace(one, **changes) if one.is_text else one for one in layout.attributes]
    return Layout(library, tuple(attributes))


def accepts(model, rows):
    try:
        model.predict(rows)
    except Exception:  # each library has its own errors
        return False
    return True


def judge_other_spellings(trial):
    """The specification declares `red`, 1 and true, and the frame has "Red", "01" and "True"."""
    case = trial.case
    attributes = tuple(map(respelt, case.layout.attributes))
    if attributes == case.layout.attributes or isinstance(case.model, RuleModel):
        return
    path = trial.folder / "respelt.obx"
    path.write_text("\n".join(map(declaration, attributes)))
    with trial.claim("other spelling"):
        judge_reading(trial, case.model, path)


def respelt(attribute):
    if not attribute.is_text:
        return attribute
    if all(value.isdigit() for value in attribute.values):
        values = [int(value) for value in attribute.values]
    elif set(attribute.values) == {"True", "False"}:
        values = [value == "True" for value in attribute.values]
    else:
        values = [value.lower() for value in attribute.values]
    return replace(attribute, values=tuple(dict.fromkeys(values)))


def judge_reading(trial, model, specification):
    rows = trial.case.rows[:20]
    table = model.layout.frame(rows)
    data = model.layout.frame(trial.case.rows) if trial.case.gives_data else None
    declared = specification and specification.read_text()
    trial.last_exchange = f"explain_table, of {model.layout}, under\n{declared}"
    try:
        answers = trial.make_explainer(specification, data).explain_table(table)
    except obx.ObxError:
        return
    truths = zip(rows, model.predict(rows), model.near_tie(rows), strict=True)
    for answer, (row, label, near_tie) in zip(answers.to_dict("records"), truths, strict=True):
        if answer["status"] != "invalid" and not near_tie:
            assert answer["prediction"] == label, row
