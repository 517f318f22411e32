"""Runs in the peers' own environment: `python peer_worker.py JOB RESULTS`.

The job is a pickle of a method's name, a model, rows, a time limit and a number of repeats. The
results are JSON: the seconds and the attributes kept for each row (null where time ran out), and
the peak memory.
"""

import json
import multiprocessing
import pickle
import resource
import sys
import time
from pathlib import Path

import numpy as np


def veritas_deletion(model, _):
    """Drop attributes, the least important first, while Veritas finds no other prediction."""
    import veritas

    trees = veritas.get_addtree(model, silent=True)
    towards = {0: trees, 1: trees.negate_leaf_values()}
    order = np.argsort(model.feature_importances_).tolist()
    config = veritas.Config(veritas.HeuristicType.MAX_OUTPUT)
    config.ignore_state_when_worse_than = 0.0
    config.stop_when_num_solutions_exceeds = 1

    def explain(row, predicted):
        low = row.astype(np.float32)
        high = np.nextafter(low, np.float32(np.inf))
        box = {index: veritas.Interval(low[index], high[index]) for index in order}
        for index in order:
            pin = box.pop(index)
            search = config.get_search(towards[predicted], box)
            while search.steps(100) == veritas.StopReason.NONE and not search.num_solutions():
                pass
            if search.num_solutions() and search.get_solution(0).output > 0:
                box[index] = pin
        return sorted(box)

    return explain


def pyxai(reason):
    def prepared(model, limit):
        from pyxai import Explaining, Learning

        _, imported = Learning.ModelIO.import_models(model, instances_type="tabular")
        explainer = Explaining.initialize(imported)

        def explain(row, _):
            explainer.set_instance(row)
            options = {"time_limit": limit} if reason.startswith("minimal") else {}
            literals = getattr(explainer, reason)(**options)
            if not literals or explainer.elapsed_time == Explaining.TIMEOUT:
                return None
            tests = imported.map_id_binaries_to_features
            return sorted({int(tests[abs(literal)][0]) - 1 for literal in literals})

        return explain

    return prepared


METHODS = {
    "Veritas deletion loop": veritas_deletion,
    "PyXAI tree-specific reason": pyxai("tree_specific_reason"),
    "PyXAI sufficient reason": pyxai("sufficient_reason"),
    "PyXAI minimal reason": pyxai("minimal_sufficient_reason"),
}


def best_of(repeats, explain, row, predicted, sender):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        kept = explain(row, predicted)
        seconds.append(time.perf_counter() - start)
    sender.send((min(seconds), kept))


def stopped_after(limit, *job):
    """Run `best_of` in a child that can be killed, since PyXAI may overrun its own limit."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=best_of, args=(*job, sender))
    child.start()
    sender.close()
    answer = receiver.recv() if receiver.poll(limit) else (limit, None)
    child.kill()
    child.join()
    return answer


def main():
    job, results = map(Path, sys.argv[1:])
    # PyXAI reads the command line when it is imported.
    del sys.argv[1:]
    method, model, rows, limit, repeats = pickle.loads(job.read_bytes())
    explain, answers = METHODS[method](model, limit), []
    for row, predicted in zip(rows, model.predict(rows).tolist(), strict=True):
        answers.append(stopped_after(limit * repeats + 1, repeats, explain, row, predicted))
    processes = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    peak = max(resource.getrusage(who).ru_maxrss for who in processes) / 1024
    results.write_text(json.dumps([answers, peak]))


if __name__ == "__main__":
    main()
