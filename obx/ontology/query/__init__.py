"""Conjunctive queries and their rewriting."""
