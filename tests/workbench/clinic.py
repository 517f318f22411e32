"""A workbench on a small clinic, whose every possible patient can be listed."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import skops.io
from pydantic import validate_call

from obx.api import Setup
from obx.api.rows import TableFile
from obx.api.workbenches import open_workbench
from tests.models.families import pipeline

ATTRIBUTES = """attribute age: integer 20..59
attribute pulse: integer 0..9
attribute smokes: {no, some, "a lot"}
"""
TERMS = """
# Ages.
class Young "under 30"
class Older "aged 50 or more" subclass of AtRisk   # the guideline's word
class Smoker subclass of AtRisk
age < 30 -> Young
age >= 30 and age <= 49 -> Middle
age >= 50 -> Older  # see above
smokes != no -> Smoker
"""

EVERYONE = pd.DataFrame(
    product(range(20, 60), range(10), ["no", "some", "a lot"]), columns=["age", "pulse", "smokes"]
)
PATIENTS = EVERYONE.sample(200, random_state=0).reset_index(drop=True)


@cache
def model(family):
    risk = EVERYONE.age + 2 * EVERYONE.pulse + 15 * (EVERYONE.smokes != "no")
    return pipeline(family, EVERYONE).fit(EVERYONE, np.where(risk > 62, 1, 0))


def write_inputs(folder, text=ATTRIBUTES + TERMS, family="tree", rows=PATIENTS):
    """Gives the command's arguments."""
    if text is not None:
        (folder / "clinic.obx").write_bytes(text.encode())
    skops.io.dump(model(family), folder / "model.skops")
    rows.to_csv(folder / "rows.csv", index=False)
    return folder / "clinic.obx", "--model", folder / "model.skops", "--data", folder / "rows.csv"


class Clinic:
    """Its methods take what the page would send."""

    def __init__(self, folder, *inputs, setup=None, **options):
        self.path, _, model_file, _, table = write_inputs(folder, *inputs, **options)
        self.workbench = open_workbench(setup or Setup(), self.path, model_file, TableFile(table))

    @property
    def text(self):
        return self.path.read_bytes().decode()

    def ask(self, name, **body):
        return validate_call(getattr(self.workbench, name))(**body)

    def updates(self, name, **body):
        told = []
        self.ask(name, tell=told.append, **body)
        return told

    def told(self, name, **body):
        """The last of each kind of update."""
        return {key: value for own in self.updates(name, **body) for key, value in own.items()}

    def step(self, name, **body):
        return self.ask(name, **self.ask("revision"), **body)

    def keep(self, kind, **edit):
        self.step("keep", edit={"kind": kind, **edit})
        return self.text

    def name(self, label, *parts, needed=None, parent=None):
        term = {"label": label, "condition": {"parts": parts, "needed": needed}}
        return self.keep("name", terms=[{**term, "parent": parent and {"id": parent}}])

    def cut_edit(self, term, number, index=0, alone=False):
        cut = self.ask("term", term=term)["cuts"][index]
        cuts = [cut["id"]] if alone else [use["id"] for use in cut["uses"]]
        return {"kind": "cut", "lead": cut["id"], "cuts": cuts, "number": str(number)}

    def move(self, *arguments, **options):
        return self.keep(**self.cut_edit(*arguments, **options))


def values(attribute, **choices):
    return {"attribute": attribute, **choices}


def has(term, is_had=True):
    return {"term": term, "has": is_had}
