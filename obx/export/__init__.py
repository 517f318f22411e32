"""A conjunction as SPARQL, OWL and SQL."""
