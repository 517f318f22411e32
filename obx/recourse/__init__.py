"""`why_not`: the cheapest changes that lead to another prediction."""
