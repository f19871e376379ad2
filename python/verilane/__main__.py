"""The `verilane` command."""

import os
import signal
import sys
from pathlib import Path

from verilane.yosys import packaged_yosys


def main() -> None:
    if (yosys := packaged_yosys()) and not os.environ.get("VERILANE_YOSYS"):
        os.environ["VERILANE_YOSYS"] = str(yosys)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which the program would inherit.
    os.execv(Path(__file__).parent / "bin/verilane", ["verilane", *sys.argv[1:]])


if __name__ == "__main__":
    main()
