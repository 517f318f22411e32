"""A validator's questions about a whole model: is it monotone, and does it differ from another?"""
