"""Typed rows to the tables of a Dataset: settled in time, sorted, and rid of repeats and errors."""
