"""The specification language: attributes, assumptions and mappings, and what they entail."""
