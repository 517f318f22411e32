"""What depends on a model's form, behind one protocol: `backend.Backend`.

There is a backend for a rule, a single tree, an ensemble, a linear model, and a model that is not
copied. `choice.backend_for` is the only place that asks which form a model has.
"""
