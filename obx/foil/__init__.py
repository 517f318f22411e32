"""FOIL, ExplAIner and Opt-FOIL: write the explanation that you want as a formula.

FOIL is §3 of the ExplAIner paper, its layers are §4, and Opt-FOIL is §5.2.

A **feature** has finitely many **values**. A **partial instance** gives each feature one of them,
or leaves it undefined. An instance **fits** a partial instance if it has every value that is
defined there, and a partial instance **reaches** a class if an instance of that class fits it. To
**rule a class out** is not to reach it. Variables range over partial instances.

A **structure** is a model seen that way: it says which values there are, and finds an instance of
a class that fits some of them.

A query passes through `language` (text to the `formulas` form), `layers` (what it costs) and
`engine` (its truth, or its answers). `boolean` and `real` hold the structures.
"""
