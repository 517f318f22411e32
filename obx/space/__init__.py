"""Attributes, sets of their values, conditions and formulas."""
