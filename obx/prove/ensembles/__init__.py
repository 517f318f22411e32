"""Tree ensembles: branch and bound over bit sets, compiled with numba.

`grid` numbers the model's cells; `boards` gives each leaf a bit and each cell a mask of the leaves
that it allows; `clauses` puts formulas on the same cells. `search` looks for a box that wins, with
`propagation`, `contests` and `lookahead` at each node. `prover` turns boxes into checked instances.
"""
