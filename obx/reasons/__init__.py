"""Short reasons: a few terms or conditions, with a precision that is measured and not proved.

`split` divides the data into rows to search on and rows to measure on. `beam` finds a short rule on
the first, `influence` asks the model itself whether each part pushes towards the prediction, and
`measuring` counts on the second. `proofs` looks for a proof that is as short. `finder` puts these
together for each row.
"""
