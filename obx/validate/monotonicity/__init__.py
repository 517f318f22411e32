"""Does a class's score only rise, or only fall, along an attribute, with all else equal?

`claim` says which of the model's numbers is meant. `counting` tries the claim on real rows, and
`search` on all instances, with the help of `steps` for an ensemble. `verdict` joins the two.
"""
