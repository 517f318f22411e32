"""Explanations and rows as RDF, SPARQL, OWL and SQL."""
