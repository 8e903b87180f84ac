"""The benchmarks. run.py imports each, or starts it as `python -m suites.NAME`.

A usage line such as `systems.py PROGRAMS SUITE` gives the arguments that follow that.
"""
