"""What the axioms entail, and why."""
