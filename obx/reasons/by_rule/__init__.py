"""Reasons as a short rule: a few terms or conditions that nearly always give the prediction.

`split` prepares the rows to search on. `choosing` has the core find a short rule on them, and
`influence` asks the model itself whether each part pushes towards the prediction. `proofs` looks
for a proof that is as short. `finder` puts these together for each row.
"""
