"""Can two models disagree? And on which rows, and under which of the old explanations, do they?

`comparable` says which two models can be compared. `search` looks among all instances, and `table`
at real rows. `result` joins the two.
"""
