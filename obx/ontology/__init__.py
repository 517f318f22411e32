"""Ontologies: their terms, axioms and names."""
