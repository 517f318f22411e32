"""From an ontology's files to its axioms."""
