"""The query language: its grammar, its standard library, and lowering to formulas."""
