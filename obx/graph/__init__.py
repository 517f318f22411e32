"""A table's rows as an RDF graph, and SPARQL over it."""
