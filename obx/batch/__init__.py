"""Whole-table runs: workers, the journal, and output files."""
