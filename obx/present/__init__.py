"""Results as text and HTML, and the report."""
