"""Runs each function test_* of the modules *_test.py beside it, in a new folder, and prints TAP."""

import contextlib
import fnmatch
import importlib
import sys
import tempfile
import traceback
import unittest
from pathlib import Path

failures = 0
for file in sorted(Path(__file__).parent.glob("*_test.py")):
    for name, test in list(vars(importlib.import_module(file.stem)).items()):
        label = f"{file.stem}::{name}"
        if name.startswith("test_") and fnmatch.fnmatch(label, (sys.argv[1:] or ["*"])[0]):
            try:
                with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                    test()
                print("ok -", label, flush=True)
            except unittest.SkipTest as reason:
                print("ok -", label, "# SKIP", reason)
            except (Exception, KeyboardInterrupt):
                failures += 1
                print("not ok -", label, "\n" + traceback.format_exc(), flush=True)
sys.exit(failures > 0)
