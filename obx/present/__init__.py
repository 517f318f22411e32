"""Results as JSON, text, HTML, RDF and queries."""
