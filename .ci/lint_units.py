"""Lists what clang-tidy must be run on to see every tracked C++ file, each name ended by a zero byte.

A unity file stands for those that it includes, which spares parsing the same headers for each.
"""

import json
import re
import subprocess
import sys
from pathlib import Path


def main() -> None:
    tracked = subprocess.check_output(["git", "ls-files", "-z", "*.cpp"], text=True).split("\0")[:-1]
    left = {Path(name).resolve() for name in tracked}
    units = []
    for command in json.loads(Path(sys.argv[1], "compile_commands.json").read_text()):
        unit = Path(command["file"])
        if unit.parent.name == "Unity":
            included = {Path(name).resolve() for name in re.findall(r'#include "(.*)"', unit.read_text())}
            if included & left:
                units.append(unit)
            left -= included
    print(*units, *sorted(left), sep="\0", end="\0")


if __name__ == "__main__":
    main()
