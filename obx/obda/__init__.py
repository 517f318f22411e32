"""Standard mappings, in R2RML or Ontop's `.obda`: reading them, and what they say of a table's row.

A **triple map** makes a triple of each result of an SQL query. A **row map** is one that is about
the row. Every other table of its query is a **lookup table**. obx reads the lookup tables' columns
and evaluates the SQL itself, so the database never runs what a mapping file holds.
"""
