"""Reviewing a model or a specification: checks, drafts, summaries and suggested terms."""
