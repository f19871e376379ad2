"""The `verilane` command."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which the program would inherit.
    os.execv(Path(__file__).parent / "bin/verilane", ["verilane", *sys.argv[1:]])


if __name__ == "__main__":
    main()
