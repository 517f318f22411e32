"""The service on the cards model, over HTTP: `python -m benchmarks.service [PART …]`.

Eight clients each send one refusal after another, on connections that they keep. They run on the
same machine, in this process.
"""

import json
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import psutil
import skops.io

from benchmarks.effects import refusals
from benchmarks.measuring import duration, heading, line, timed
from benchmarks.reasons import workload
from tests.serving.service import listening, reply_on

CLIENTS, REQUESTS = 8, 4000

# The same command, but each row gets the first one's result.
CONSTANT = """
import functools, sys, obx, obx.cli
ask, first = obx.Explainer.reasons, {}
@functools.wraps(ask)
def constant(self, row, **options):
    method = options["method"]
    return first.get(method) or first.setdefault(method, ask(self, row, **options))
obx.Explainer.reasons = constant
obx.cli.main(sys.argv[1:])
"""


@contextmanager
def cards_service(program=("-m", "obx"), options=()):
    """A running service, and the bodies to send it."""
    model, threshold, spec, training, _, others = workload("cards")
    rows = refusals([model], threshold, others).to_dict("records")
    with tempfile.TemporaryDirectory() as folder:
        skops.io.dump(model, Path(folder, "m.skops"))
        training.to_csv(Path(folder, "training.csv"), index=False)
        inputs = f"--model m.skops --threshold {threshold} --reference training.csv --port 0"
        command = [sys.executable, *program, "serve", spec, *inputs.split(), *options]
        with listening(command, folder) as service:
            yield service, rows


def load(service, rows, requests, clients=CLIENTS):
    """The seconds of each request. Any other status than 200 is an error."""
    bodies = [json.dumps({"row": row, "method": "effect"}).encode() for row in rows]

    def client(first):
        seconds = []
        with closing(service.connect()) as connection:
            for number in range(first, requests, clients):
                start = time.perf_counter()
                connection.request("POST", "/reasons", bodies[number % len(bodies)])
                status, body = reply_on(connection)
                seconds.append(time.perf_counter() - start)
                if status != 200:
                    raise SystemExit(f"request {number}: {status}, {body}")
        return seconds

    with ThreadPoolExecutor(clients) as threads:
        return np.concatenate(list(threads.map(client, range(clients))))


def report(title, service, rows, requests=REQUESTS, clients=CLIENTS):
    seconds, total = timed(load, service, rows, requests, clients)
    line(title, *map(duration, np.percentile(seconds, [50, 99])), f"{requests / total:,.0f}")


@contextmanager
def proving(service, row):
    """Another client asks for one slow search after another."""
    done = threading.Event()

    def ask():
        while not done.is_set():
            service.request("/why-not", {"row": row, "costs": "spread", "alternatives": 50})

    asking = threading.Thread(target=ask)
    asking.start()
    try:
        yield
    finally:
        done.set()
        asking.join()


def latency():
    heading("reasons by effect", "median", "99th percentile", "requests a second")
    with cards_service(program=("-c", CONSTANT)) as running:
        report("a constant reply, 8 clients", *running)
    with cards_service() as (service, rows):
        report("8 clients", service, rows)
        report("1 client", service, rows, 1000, clients=1)
        with proving(service, rows[0]):
            report("1 client, beside a slow proof", service, rows, 1000, clients=1)
    for options in ("--workers", "2"), ("--records", "kept"):
        with cards_service(options=options) as running:
            report(f"8 clients, `{options[0]}`", *running)


def memory():
    heading("requests", "memory")
    with cards_service() as (service, rows):
        for sent, more in (0, 1000), (1000, 9000), (10_000, 90_000):
            load(service, rows, more)
            used = psutil.Process(service.process.pid).memory_info().rss
            line(f"{sent + more:,}", f"{used / 2**20:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (latency, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
