"""Calls to z3 that keep to a deadline. Import this module only where z3 is needed."""

from concurrent.futures import ThreadPoolExecutor, wait

import z3

from obx.base.deadline import Deadline, Undecided

_POLLING_SECONDS = 0.02


def satisfiable(solver: z3.Solver, deadline: Deadline, *assumptions: z3.BoolRef) -> bool:
    """Whether the solver's constraints and the assumptions can hold together.

    z3 reports its own time-out and Ctrl-C in the same way. So it is left to handle neither: it runs
    in a thread, and this one interrupts it.
    """
    deadline.check()
    solver.set(ctrl_c=False)
    with ThreadPoolExecutor(1) as executor:
        running = executor.submit(solver.check, *assumptions)
        try:
            while wait([running], _POLLING_SECONDS).not_done:
                deadline.check()
        finally:
            while not running.done():
                solver.interrupt()
                wait([running], _POLLING_SECONDS)
    if running.result() == z3.unknown:
        raise Undecided(f"the arithmetic is beyond the solver ({solver.reason_unknown()})")
    return running.result() == z3.sat
