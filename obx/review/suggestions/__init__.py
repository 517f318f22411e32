"""New terms that let more rows be explained in terms alone.

A row's terms leave it a box of instances, and the row is explained when the **lead** of the best
rival class is negative all over that box. A new term narrows the box of each row that has it. The
search (`search`) chooses terms that push the rows' highest leads below zero. It estimates those by
local search on a copy of the model (`surrogate`), and cuts attributes only at round
numbers (`bands`). No estimate is reported: the prover counts the rows (`advice`).
"""
