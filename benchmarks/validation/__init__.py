"""Checks of accuracy on public data. Run one as `python -m benchmarks.validation.NAME FOLDER`."""
