"""The benchmarks. run.py imports each, or starts it as `python -m suites.NAME`."""
