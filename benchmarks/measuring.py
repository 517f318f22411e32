"""What the benchmarks share: timing, peak memory, and Markdown tables."""

import re
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path


def timed(function, *arguments, **options):
    """The result and the seconds that it took."""
    start = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - start


def peak_megabytes():
    """Of this process so far, which is why each case runs in a process of its own."""
    # Linux's own counter starts afresh with each program; `ru_maxrss` inherits the parent's.
    status = Path("/proc/self/status")
    if status.exists():
        return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def in_own_process(function, *arguments):
    """The function's result, and the peak memory of a fresh process that ran it."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_measured, function, *arguments).result()


def _measured(function, *arguments):
    return function(*arguments), peak_megabytes()


def duration(seconds):
    if seconds >= 100:
        return f"{seconds:,.0f} s"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def spread(seconds):
    """The median and the worst."""
    return duration(statistics.median(seconds)), duration(max(seconds))


def heading(*columns):
    print()
    line(*columns)
    line(*["---"] * len(columns))


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
