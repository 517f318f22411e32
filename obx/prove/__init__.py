"""One question: is there an instance that meets these conditions and gets such a class?

The answer is an instance, `None` for a proof that there is none, or an `Undecided` exception.
`choice.prover_for` picks the method that suits a model; `instances` asks without a model.
"""
