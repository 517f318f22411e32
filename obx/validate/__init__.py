"""A validator's questions: of a query, of some attributes, of monotonicity and of two models."""
