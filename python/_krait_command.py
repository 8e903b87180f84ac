"""The krait command. It lies outside the package, so that it starts without importing NumPy."""

import os
import signal
import sys


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "krait/bin/krait"), ["krait", *sys.argv[1:]])
