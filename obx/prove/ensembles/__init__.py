"""Tree ensembles, proved by the compiled search of `obx.native`.

`scores`, `totals` and `formulas` restate a goal and the conditions over the model's cells. `prover`
runs the search, and turns each point that it finds into a checked instance. Where a point holds no
answer, `boxes` gives a region around it to rule out. `regions` hands the core a row's whole
generalisation.
"""
