"""The truth about a case, found by listing instances and asking the user's own model.

Where a domain is infinite, the list is a grid. An instance on the grid still refutes a claim about
all instances. But that some instance exists can then only be judged if obx shows it.
"""

import math
from collections import defaultdict
from functools import cached_property

import numpy as np

from tests.end_to_end.conditions import bounds_in, exact, names_in, read
from tests.end_to_end.drawing.tables import combinations

# Of a calibrator that works in float32.
CALIBRATION_ROUNDING = 4e-5


class Oracle:
    def __init__(self, case, model):
        self.model = model
        self.attributes = case.layout.attributes
        self.names = case.layout.names
        self.assumptions = [read(text, self.names) for text in case.specification.assumptions]
        self.meanings = case.specification.meanings
        self.term_tests = {
            term: read(" or ".join(conditions), self.names)
            for term, conditions in self.meanings.items()
        }
        self._facts = {}
        self._verdicts = {}
        self._grids = {}
        self.data = self.listing(case.rows)
        self.everything = self.grid_with({})

    @cached_property
    def is_exhaustive(self):
        """Whether `everything` has every instance, each with a sure class."""
        is_listed = all(attribute.is_listed for attribute in self.attributes)
        return is_listed and not self.everything.near_tie.any()

    @property
    def may_be_refused(self):
        """Whether the model's classes are too odd for the manual to promise an answer."""
        if self.model.number_method != "predict_proba":
            return False
        lacks_a_class = set(self.everything.labels) != set(self.model.labels)
        if self.model.is_calibrated and lacks_a_class:
            return True
        return any(map(self.is_out_of_reach, self.model.boundaries))

    def is_out_of_reach(self, probability):
        """Whether a cut there is lost in float32's rounding, or not within calibration's range."""
        if not 2e-6 < probability < 1 - 2e-6:
            return True
        if not self.model.is_calibrated:
            return False
        numbers = self.model.number(self.everything.instances)
        return min(probability - numbers.min(), numbers.max() - probability) < CALIBRATION_ROUNDING

    def key(self, instance):
        return tuple(instance[name] for name in self.names)

    def facts(self, instance):
        """The instance's exact values, and whether it has each term."""
        key = self.key(instance)
        if key not in self._facts:
            facts = {name: exact(instance[name]) for name in self.names}
            for term, holds in self.term_tests.items():
                facts[term] = holds(facts)
            self._facts[key] = facts
        return self._facts[key]

    def verdicts(self, instances):
        """Each instance's class, and whether it is near a tie."""
        new = [instance for instance in instances if self.key(instance) not in self._verdicts]
        if new:
            verdicts = zip(self.model.predict(new), self.model.near_tie(new), strict=True)
            self._verdicts.update(zip(map(self.key, new), verdicts, strict=True))
        return [self._verdicts[self.key(instance)] for instance in instances]

    def is_instance(self, values):
        if set(values) != set(self.names):
            return False
        if not all(attribute.allows(values[attribute.name]) for attribute in self.attributes):
            return False
        return all(holds(self.facts(values)) for holds in self.assumptions)

    def is_real(self, instance):
        return dict(instance) in self.data.instances

    def fits(self, instance, query):
        return read(query, self.names)(self.facts(instance))

    def may_get(self, instance, label):
        [(predicted, near_tie)] = self.verdicts([instance])
        return predicted == label or near_tie

    def may_miss(self, instance, label):
        [(predicted, near_tie)] = self.verdicts([instance])
        return predicted != label or near_tie

    def terms_of(self, instance):
        return [term for term in self.meanings if self.facts(instance)[term]]

    def attributes_behind(self, text):
        """The attributes that a query mentions, also through its terms."""
        names = names_in(text)
        behind = names & set(self.names)
        for term in names & set(self.meanings):
            behind |= self.attributes_behind(" or ".join(self.meanings[term]))
        return behind

    def listing(self, instances):
        return Listing(self, [dict(instance) for instance in instances])

    def grid_with(self, more_values):
        """Every instance on the grid, which has more values for some attributes."""
        grids = {}
        for attribute in self.attributes:
            more = filter(attribute.allows, more_values.get(attribute.name, []))
            grids[attribute.name] = tuple(dict.fromkeys([*attribute.grid, *more]))
        key = tuple(grids.values())
        if key not in self._grids:
            instances = combinations(self.attributes, lambda attribute: grids[attribute.name])
            for holds in self.assumptions:
                instances = [instance for instance in instances if holds(self.facts(instance))]
            self._grids[key] = Listing(self, instances)
        return self._grids[key]

    def grid_for(self, query):
        """The grid with the very edges of a query, where a wrong bound would show."""
        edges = {}
        for attribute in self.attributes:
            if not attribute.is_listed:
                bounds = bounds_in(query, attribute.name)
                edges[attribute.name] = [last_inside(attribute, *bound) for bound in bounds]
        return self.grid_with(edges)

    def exceptions(self, query, label):
        """The listed instances that fit the query and get another class."""
        grid = self.grid_for(query)
        return grid.where(grid.fit(query) & grid.miss(label))


def last_inside(attribute, sign, number):
    step = {"<": -1, ">": 1}.get(sign, 0)
    if attribute.kind == "integer":
        return int(number) + step
    return math.nextafter(number, step * math.inf) if step else number


class Listing:
    """Some instances. Its methods give a mask over them."""

    def __init__(self, oracle, instances):
        self.oracle = oracle
        self.instances = instances
        self._masks = {}

    def __len__(self):
        return len(self.instances)

    @cached_property
    def labels(self):
        return [label for label, _ in self.oracle.verdicts(self.instances)]

    @cached_property
    def near_tie(self):
        return np.array([near for _, near in self.oracle.verdicts(self.instances)], dtype=bool)

    @cached_property
    def facts(self):
        return [self.oracle.facts(instance) for instance in self.instances]

    def fit(self, query):
        if query not in self._masks:
            holds = read(query, self.oracle.names)
            self._masks[query] = np.array([holds(facts) for facts in self.facts], dtype=bool)
        return self._masks[query]

    def fit_all(self, queries):
        mask = self.fit("Thing")
        for query in queries:
            mask = mask & self.fit(query)
        return mask

    def get(self, label):
        """Those that surely get the class."""
        return np.array([one == label for one in self.labels], dtype=bool) & ~self.near_tie

    def miss(self, label):
        """Those that surely get another class."""
        return ~self.get(label) & ~self.near_tie

    def agree_with(self, partial):
        """Those that have these values, or these terms."""
        wanted = [(name, exact(value)) for name, value in partial.items()]
        return np.array([all(one[name] == value for name, value in wanted) for one in self.facts])

    def where(self, mask):
        return [self.instances[position] for position in np.flatnonzero(mask)]

    def groups(self, varying, mask):
        """The positions in the mask, in groups that differ in the varying attributes alone."""
        fixed = [name for name in self.oracle.names if name not in varying]
        groups = defaultdict(list)
        for position in np.flatnonzero(mask):
            instance = self.instances[position]
            groups[tuple(instance[name] for name in fixed)].append(position)
        return list(groups.values())


def differences(one, other):
    return {name for name in one if one[name] != other[name]}
