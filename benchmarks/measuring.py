"""What the benchmarks share: timing, peak memory, and Markdown tables."""

import importlib
import os
import pickle
import re
import resource
import statistics
import subprocess
import sys
import tempfile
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


def in_installation(python, module, name, *arguments):
    """As `in_own_process`, with the obx that is installed for another Python, and on every core."""
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder, "job")
        job.write_bytes(pickle.dumps((module, name, arguments)))
        # Outside the checkout, each Python finds its own obx.
        Path(folder, "benchmarks").symlink_to(Path(__file__).absolute().parent)
        environment = {k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"}
        command = [Path(python).absolute(), "-m", "benchmarks.measuring", job]
        subprocess.run(command, check=True, cwd=folder, env=environment)
        return pickle.loads(job.read_bytes())


def _do_job(job):
    module, name, arguments = pickle.loads(job.read_bytes())
    function = getattr(importlib.import_module(module), name)
    job.write_bytes(pickle.dumps(_measured(function, *arguments)))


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


if __name__ == "__main__":
    _do_job(Path(sys.argv[1]))
