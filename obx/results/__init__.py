"""What all results share: their base classes, and their JSON, text and HTML."""
