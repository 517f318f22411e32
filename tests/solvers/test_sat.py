import subprocess
import sys

PIGEONS = """
from itertools import combinations
from obx.base.deadline import Deadline
from obx.solvers.sat import TRUE, Sat

for repeats in range(20, 3000, 7):
    sat = Sat()
    pigeons = [[sat.variable() for _ in range(3)] for _ in range(4)]
    for holes in pigeons:
        sat.add(holes)
    for hole in zip(*pigeons):
        for one, other in combinations(hole, 2):
            sat.add([-one, -other])
    assert not sat.solve([TRUE] * repeats, Deadline(None))
"""


def test_repeated_assumptions_do_not_corrupt_the_solver():
    assert subprocess.run([sys.executable, "-c", PIGEONS], timeout=60).returncode == 0
