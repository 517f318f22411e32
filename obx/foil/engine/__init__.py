"""Evaluating formulas and computing their answers, on any structure."""
