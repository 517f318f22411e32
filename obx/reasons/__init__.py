"""Short reasons: a few terms or conditions, with a precision that is measured and not proved.

`evidence` splits the data into rows to search on and rows to measure on. `beam` finds a short rule
on the first, and `influence` asks the model itself whether each part pushes towards the prediction.
`proofs` looks for a proof that is as short. `finding` puts these together for each row.
"""
