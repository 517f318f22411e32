"""Explanations in an ontology's terms: the search for the best ones, and its result."""
