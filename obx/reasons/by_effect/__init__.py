"""Reasons by effect: the row's terms, ranked by how far each moves the model's score.

A term's **effect** is how far the row's raw score falls, on average, when the term's attributes
take the values of reference rows that lack the term. `effects` measures that, and `choosing` keeps
the strongest terms that each say something of their own. `reversing` finds the changes that show
it.
"""
