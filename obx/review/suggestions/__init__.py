"""New terms that let more rows be explained in terms alone.

A row's terms leave it a box of instances. The **lead** of an instance is the score of the best
rival class less that of the row's class, so the row is explained when the lead is negative all over
its box. A new term narrows the box of each row that has it.

`search` chooses terms that push the rows' highest leads below zero. It estimates those leads by
local search on a copy of the model (`surrogate`), and cuts attributes only at round numbers
(`bands`). No estimate is reported: the prover counts the rows (`proving`, `for_proofs`).
`for_reasons` names the conditions that short reasons need instead, and `aims` chooses between them.
"""
