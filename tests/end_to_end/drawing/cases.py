"""Draws a whole case from a seed: a table, a specification, two models and the options."""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np

from tests.end_to_end.conditions import exact, read
from tests.end_to_end.drawing import tables, training
from tests.end_to_end.drawing.estimators import FAMILIES
from tests.end_to_end.drawing.specifications import (
    Specification,
    draw_condition,
    draw_specification,
)
from tests.end_to_end.drawing.training import UnusableDrawError
from tests.end_to_end.models import RuleModel

# Seeds take these in turn, so that even a short run meets each.
TURNS = [*FAMILIES, "rule", "XGBoost", "linear"]
MAX_ATTEMPTS = 50


@dataclass
class Case:
    layout: tables.Layout
    specification: Specification  # empty if the data gives the attributes
    rows: list
    model: object
    retrained: object  # a second model, to compare with
    options: dict = field(default_factory=dict)
    file_format: str | None = None
    gives_data: bool = True

    @property
    def has_proofs(self):
        return self.options.get("proofs", True)

    def __str__(self):
        model = self.model.text if isinstance(self.model, RuleModel) else self.model.estimator
        lines = [
            f"{len(self.rows)} rows in {self.layout.library}, as data: {self.gives_data}",
            *map(str, self.layout.attributes),
            f"model: {model}",
            f"get_dummies: {getattr(self.model, 'dummies', ())}",
            f"file: {self.file_format}, options: {self.options}",
            self.specification.text + self.specification.ontology,
        ]
        return "\n".join(lines)


def draw_case(seed):
    random = Random(seed)
    family_name = TURNS[seed % len(TURNS)]
    for _ in range(MAX_ATTEMPTS):
        try:
            if family_name == "rule":
                return draw_rule_case(random)
            return draw_fitted_case(random, family_name)
        except UnusableDrawError as error:
            last_error = error
    raise last_error


def draw_rule_case(random):
    library = random.choice(["pandas", "polars"])
    attributes = tables.draw_attributes(random, declared=True)
    attributes = [tables.draw_dtype(random, attribute, library) for attribute in attributes]
    if random.random() < 0.3:
        attributes = [beyond_float_precision(attribute) for attribute in attributes]
    layout = tables.Layout(library, tuple(attributes))
    specification = draw_specification(random, attributes)
    rows = draw_table(random, layout, specification)

    first, second, third = (draw_condition(random, attributes) for _ in range(3))
    model = RuleModel(layout, f"({first}) and ({second}) or ({third})")
    retrained = RuleModel(layout, f"({first}) and ({second} or {third}) or ({third})")
    if random.random() < 0.7:
        retrained = RuleModel(layout, f"({first}) or ({third})")
    return Case(layout, specification, rows, model, retrained, file_format="rule")


def beyond_float_precision(attribute):
    """Whole numbers that a detour through float64 would change."""
    if attribute.kind != "integer":
        return attribute
    values = tuple(2**53 + value for value in attribute.values)
    return replace(attribute, values=values, dtype="Int64")


def draw_fitted_case(random, family_name):
    family = FAMILIES[family_name]
    preparation = random.choice(["columns", "columns", "dummies", "none"])
    if family.takes_categories and random.random() < 0.3:
        preparation = "none"
    declared = random.random() < 0.88
    layout = draw_layout(random, family_name, preparation, declared)
    specification = draw_specification(random, layout.attributes) if declared else Specification()
    rows = draw_table(random, layout, specification)

    recipe = training.draw_recipe(random, family, preparation, layout)
    labels = training.draw_labels(random, family_name, recipe.classes)
    outcomes = tables.draw_outcomes(random, layout.attributes, rows)
    noise = np.array([random.gauss(0, 1) for _ in rows]) * random.choice([0, 0.1, 1])
    with left_to_the_libraries():
        model = training.fit(recipe, layout, rows, outcomes, labels)
        retrained = training.fit(recipe, layout, rows, outcomes + noise, labels)
        # The manual asks for a model that accepts every instance.
        model.call("predict", tables.combinations(layout.attributes, lambda one: one.grid))

    options = training.draw_options(random, model, rows)
    if family_name == "unprovable" or random.random() < 0.03:
        options["proofs"] = False
    model = training.with_options(model, options)
    retrained = training.with_options(retrained, options)
    case = Case(layout, specification, rows, model, retrained, options)
    if case.has_proofs and random.random() < 0.4:
        draw_file(random, case)
    case.gives_data = needs_data(case) or random.random() < 0.75
    return case


@contextmanager
def left_to_the_libraries():
    """Each library has its own dtypes that it rejects, and its own errors for them."""
    try:
        yield
    except Exception as error:
        raise UnusableDrawError(repr(error)) from error


def draw_layout(random, family_name, preparation, declared):
    # LightGBM aborts the process on a polars Enum.
    needs_pandas = preparation == "dummies" or (family_name, preparation) == ("LightGBM", "none")
    library = "pandas" if needs_pandas else random.choice(["pandas", "polars"])
    attributes = []
    for attribute in tables.draw_attributes(random, declared):
        attribute = suit_to_the_model(attribute, family_name, preparation)
        if attribute is None:
            continue
        attribute = tables.draw_dtype(random, attribute, library)
        if attribute.is_text and preparation == "none" and family_name != "CatBoost":
            attribute = replace(attribute, dtype="category")
        attributes.append(attribute)
    if len(attributes) < 2:
        raise UnusableDrawError("too few attributes")
    return tables.Layout(library, tuple(attributes))


def suit_to_the_model(attribute, family_name, preparation):
    """The attribute as far as the model can take it without a pipeline, or None."""
    family = FAMILIES[family_name]
    if attribute.is_number and preparation != "columns" and not family.takes_nan:
        return replace(attribute, missing=False)
    if attribute.is_text and preparation == "none":
        if not family.takes_categories:
            return None
        if family_name == "CatBoost":
            return replace(attribute, missing=False)
    return attribute


def draw_table(random, layout, specification):
    possible = tables.combinations(layout.attributes, lambda attribute: attribute.in_table)
    for assumption in specification.assumptions:
        holds = read(assumption, layout.names)
        possible = [one for one in possible if holds({name: exact(one[name]) for name in one})]
    rows = tables.draw_rows(random, possible)
    for attribute in layout.attributes:
        if {row[attribute.name] for row in rows} != set(attribute.in_table):
            raise UnusableDrawError(f"a value of {attribute.name} is in no row")
    return rows


def draw_file(random, case):
    case.file_format = training.draw_file_format(random, case.model.estimator)
    if case.file_format == "pkl":
        case.options["trust_pickle"] = True
    if case.file_format == "txt":  # which holds no labels
        case.options["classes"] = list(case.model.labels)


def needs_data(case):
    """Without data, a proof is about float64 numbers, and there is nothing to measure on."""
    dtypes = {attribute.dtype for attribute in case.layout.attributes}
    return not case.specification.lines or not case.has_proofs or "float32" in dtypes
