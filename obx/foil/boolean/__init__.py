"""Boolean models: their classes, their files, and their structure."""
