"""Timings and checks on public data. Run one as `python -m benchmarks.NAME`."""
