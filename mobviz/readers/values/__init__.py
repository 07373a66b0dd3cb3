"""Cells to ids, numbers, positions and times."""
