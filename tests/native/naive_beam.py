"""The beam search of `native/src/beam.hpp`, on plain sets of rows."""

import math
from dataclasses import dataclass

WIDTH = 6
Z = 2.8


@dataclass
class NaiveBeam:
    """`has` is the set of rows of each part, and `attributes` has None for a term."""

    rows: set
    has: list
    gets: set
    attributes: list
    commonplace: list
    limit: int
    precision: float

    def meeting(self, rule):
        return self.rows.intersection(*(self.has[part] for part in rule))

    def bound(self, rule):
        rows, hits = len(self.meeting(rule)), len(self.meeting(rule) & self.gets)
        spread = Z * math.sqrt(hits * (rows - hits) / max(rows, 1) + Z * Z / 4)
        return (hits + Z * Z / 2 - spread) / (rows + Z * Z)

    def is_precise(self, rule):
        return self.bound(rule) >= self.precision

    def is_wide(self, rule):
        return len(self.meeting(rule)) >= 0.005 * len(self.rows)

    def best(self, terms, conditions):
        beams, seen = [[()]], []
        for _ in range(self.limit):
            beams.append(self.extended(beams[-1], terms))
        while beams:
            seen += [rule for beam in beams for rule in beam if rule]
            if precise := list(filter(self.is_precise, seen)):
                return self.irredundant(max(precise, key=self.breadth))
            beams = [self.extended(beam, conditions) for beam in beams[:-1]]
        return self.irredundant(max(seen, key=self.priced_precision, default=()))

    def breadth(self, rule):
        has_term = any(self.attributes[part] is None for part in rule)
        return has_term, len(self.meeting(rule)) / 1.5 ** len(rule)

    def priced_precision(self, rule):
        price = 0
        for part in rule:
            price += 0.005 if self.attributes[part] is None else 0.01
        return self.bound(rule) - price

    def is_useful(self, rule, part):
        before, after = len(self.meeting(rule)) + (not rule), len(self.meeting([*rule, part]))
        return 0 < after < before and not (self.commonplace[part] and after > 0.8 * before)

    def merit(self, rule):
        own = 1 + len(self.meeting(rule)) if self.is_precise(rule) else self.bound(rule)
        return self.is_wide(rule), own

    def extended(self, beam, offered):
        longer = [
            tuple(sorted([*rule, part]))
            for rule in beam
            if not (rule and self.is_precise(rule))
            for part in offered
            if self.is_useful(rule, part)
        ]
        found = []
        for rule in sorted(longer, key=self.merit, reverse=True)[: 4 * WIDTH]:
            tested = [self.attributes[part] for part in rule if self.attributes[part] is not None]
            is_allowed = len(set(tested)) == len(tested) and (len(rule) == 1 or self.is_wide(rule))
            if is_allowed and rule not in found:
                found.append(rule)
        return found[:WIDTH]

    def irredundant(self, rule):
        least = min(self.bound(rule), self.precision)
        for part in reversed(rule):
            rest = tuple(other for other in rule if other != part)
            if rest and self.bound(rest) >= least:
                rule = rest
        return rule
