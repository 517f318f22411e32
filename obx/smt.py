"""Calls to z3 that keep to a deadline. Import this module only where z3 is needed."""

import threading

import z3

from obx.deadline import Deadline, Undecided

_LONGEST_MILLISECONDS = 2**31 - 1


def milliseconds_left(deadline: Deadline) -> int:
    """The rest of the time, as z3 takes it."""
    return int(min(deadline.remaining() * 1000 + 1, _LONGEST_MILLISECONDS))


def satisfiable(solver: z3.Solver, deadline: Deadline, *assumptions: z3.BoolRef) -> bool:
    deadline.check()
    # z3's Ctrl-C handler is the whole process's: another thread's would rob the main one of it.
    on_main_thread = threading.current_thread() is threading.main_thread()
    solver.set(timeout=milliseconds_left(deadline), ctrl_c=on_main_thread)
    answer = solver.check(*assumptions)
    if answer != z3.unknown:
        return answer == z3.sat
    # z3 takes Ctrl-C for itself while it runs, and reports it as a cancellation.
    reason = solver.reason_unknown()
    if deadline.remaining() > 0 and ("cancel" in reason or "interrupt" in reason):
        deadline.interrupt()
    deadline.check()
    raise Undecided(f"the arithmetic is beyond the solver ({reason})")
