"""Measures Frazil beside Flink and DuckDB, on the same records."""
