"""Does a class's score only rise, or only fall, along an attribute, with all else equal?

`scores` says which of the model's numbers is meant. `counting` tries the claim on real rows, and
`search` on all instances, through the model's backend. `result` joins the two.
"""
