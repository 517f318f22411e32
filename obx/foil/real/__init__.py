"""Real models as structures, whose features are attributes or terms."""
