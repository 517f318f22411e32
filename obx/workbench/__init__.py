"""Whole tables and whole vocabularies: batches, checks, drafts, summaries and suggestions."""
