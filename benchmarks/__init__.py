"""Timings. Run them as `python -m benchmarks FOLDER`."""
