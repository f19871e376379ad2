"""Compiles the tops of open projects, unedited, and reads each result back. They are installed from PyPI."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from user_case import SKIPPED, installed


def fault(verilane: Path, folder: Path, arguments: list[str]) -> str:
    """What went wrong, or nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        first, second = f"{scratch}/first.vlane", f"{scratch}/second.vlane"
        for words in ([*arguments, "-o", first], [first, "-o", second]):
            environment = os.environ | {"VERILANE_CACHE": f"{scratch}/cache"}
            command = [str(verilane), "compile", *words]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=600)
            if done.returncode != 0:
                return f"status {done.returncode}: {done.stderr.decode(errors='replace')[-2000:]}"
        return "" if Path(first).read_bytes() == Path(second).read_bytes() else "it does not read back alike"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verilane", type=Path)
    parser.add_argument("packages", type=Path, help="where the projects are kept")
    options = parser.parse_args()
    failed = skipped = False
    for top in json.loads(Path(__file__).with_name("tops.json").read_text()):
        if package := installed(top["requirement"], options.packages):
            why = fault(options.verilane.resolve(), package / top["folder"], top["arguments"].split())
            print(f"{top['name']}: {why or 'compiled'}", flush=True)
            failed = failed or bool(why)
        else:
            print(f"{top['name']}: skipped, since {top['requirement']} cannot be installed", flush=True)
            skipped = True
    return 1 if failed else SKIPPED if skipped else 0


if __name__ == "__main__":
    sys.exit(main())
