"""Explanations in an ontology's terms: finding them, verifying them, and asking why not."""
