"""Tree ensembles, proved by the compiled search of `obx.native`.

`scores` and `formulas` put a goal and the conditions on the model's cells; `prover` runs the
search, and turns the cells that it finds into checked instances, or with `boxes` into
regions to rule out.
"""
