"""A few reasons for a prediction, whose precision is measured and not proved.

There are two methods. `by_rule` looks for the widest short rule that predicts well. `by_effect`
ranks the row's terms by how far each moves the model's score. Both count on the `reference` rows,
give only the terms that are `allowed`, and have their rule measured by `measuring`.

A row's reasons depend on the model, the specification, the options and the content of the
reference, and on nothing else. So all work is bounded by counts, and a time limit that cuts it
short is reported.
"""
