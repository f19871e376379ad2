"""Checks that each folder includes only itself and those above it in the table of docs/architecture.md."""

import re
import subprocess
import sys
from pathlib import Path


def ranks() -> dict[str, int]:
    """The row of each folder in the table."""
    table = Path("docs/architecture.md").read_text().split("\n## Folders\n")[1].split("\n## ")[0]
    rows = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    return {folder: rank for rank, row in enumerate(rows) for folder in re.findall(r"`([\w/]+)/`", row)}


def main() -> int:
    rank = ranks()

    def folder_of(path: str) -> str:
        return max((folder for folder in rank if path.startswith(folder + "/")), key=len, default="")

    faults = []
    for path in subprocess.check_output(
        ["git", "ls-files", "*.h", "*.cpp", "*.cu", "*.cuh"], text=True
    ).splitlines():
        own = folder_of(path)
        if not own:
            faults.append(f"{path}: its folder is not in the table")
            continue
        for included in re.findall(r'^#include "(.*)"', Path(path).read_text(), re.MULTILINE):
            used = folder_of(included)
            if used and used != own and rank[used] >= rank[own]:
                faults.append(f"{path}: {own}/ may not use {included}")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
