"""A trial gives a case to obx, and keeps count of the claims that are judged."""

from collections import Counter
from contextlib import contextmanager
from functools import cached_property
from random import Random

import obx
from tests.end_to_end.drawing.specifications import draw_condition
from tests.end_to_end.drawing.training import save
from tests.end_to_end.models import RuleModel
from tests.end_to_end.oracle import Oracle

# In seconds. The few questions that need more get an honest "unknown".
TIMEOUT = 3


class Trial:
    def __init__(self, case, folder):
        self.case = case
        self.folder = folder
        self.oracle = Oracle(case, case.model)
        self.table = case.layout.frame(case.rows)
        self.random = Random()
        self.judged = Counter()
        self.last_exchange = ""
        self.explainer = None

    def set_up(self):
        data = self.table if self.case.gives_data else None
        self.explainer = self.make_explainer(self.specification_file, data)

    def make_explainer(self, specification, data):
        return obx.Explainer(self.given_model, specification, data, **self.case.options)

    @cached_property
    def specification_file(self):
        specification = self.case.specification
        if not specification.lines:
            return None
        (self.folder / "drawn.ttl").write_text(specification.ontology)
        (self.folder / "drawn.obx").write_text(specification.text)
        return self.folder / "drawn.obx"

    @cached_property
    def given_model(self):
        return self.hand_over(self.case.model, "model")

    @cached_property
    def given_retrained(self):
        return self.hand_over(self.case.retrained, "retrained")

    @cached_property
    def retrained_oracle(self):
        return Oracle(self.case, self.case.retrained)

    def hand_over(self, model, name):
        """The estimator itself, or the path of its file."""
        if self.case.file_format is None:
            return model.estimator
        path = self.folder / f"{name}.{self.case.file_format}"
        if isinstance(model, RuleModel):
            path.write_text(model.text)
        else:
            save(model.estimator, path)
        return path

    def ask(self, method, /, *arguments, **options):
        """Calls the Explainer, and keeps the question and the answer for a failure to show."""
        self.last_exchange = f"{method}: {arguments} {options}"
        answer = getattr(self.explainer, method)(*arguments, **options, timeout=TIMEOUT)
        self.last_exchange += f"\n{answer}"
        return answer

    @contextmanager
    def claim(self, kind):
        """Surrounds the assertions that judge one claim."""
        self.judged[kind] += 1
        yield

    def chance(self, probability):
        return self.random.random() < probability

    def draw_row(self):
        """An instance, and the same in one of the forms that a row may have."""
        listing = self.oracle.data if self.chance(0.7) else self.oracle.everything
        instance = self.random.choice(listing.instances)
        form = self.random.choice(["dict", "table", "series"])
        # A float32 column would change a value from between the table's own.
        if form == "dict" or not self.oracle.is_real(instance):
            return instance, dict(instance)
        frame = self.case.layout.frame([instance])
        if form == "series" and self.case.layout.library == "pandas":
            return instance, frame.astype(object).iloc[0]
        return instance, frame

    def draw_names(self, most):
        return self.random.sample(self.oracle.names, self.random.randint(1, most))

    def draw_query(self):
        parts = [f"[{draw_condition(self.random, self.oracle.attributes)}]" for _ in range(4)]
        parts += self.oracle.meanings
        return " and ".join(self.random.sample(parts, self.random.randint(1, 3)))
