"""Can some attributes alone change this decision, any decision, or those of a table?"""
