"""Rows and tables, from CSV, Excel, Parquet and frames, as instances."""
