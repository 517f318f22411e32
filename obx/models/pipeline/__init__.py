"""What a pipeline does to each attribute before the classifier sees it."""
