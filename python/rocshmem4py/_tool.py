"""The `anyshmem` command, and the installation that it belongs to."""

import os
import signal
import sys
from pathlib import Path

import _rocshmem4py as core


def install_prefix() -> Path:
    """The folder with the library, its headers and its CMake package, for building against them."""
    return Path(core.__file__).parent


def main() -> None:
    # Python ignores these, and its children would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # PEs write to pipes, and a job that is ended from outside loses what Python has buffered.
    os.environ.setdefault("PYTHONUNBUFFERED", "1")
    if sys.argv[1:2] == ["bench"]:  # It starts python3, which must find this package.
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    os.execv(install_prefix() / "bin/anyshmem", ["anyshmem", *sys.argv[1:]])
