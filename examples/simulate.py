"""What the examples share: running a design from rtl/ on rows of inputs."""

import argparse
import csv
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
Row = dict[str, int]


class Simulator:
    """Reads the example's options. `size` is the value of the design's size parameter."""

    def __init__(self, design: str, parameter: str, size: int) -> None:
        parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
        parser.add_argument(
            "--size", type=int, default=size, help=f"the design's {parameter} (default {size})"
        )
        parser.add_argument("--verilane", default=ROOT / "build/bin/verilane")
        parser.add_argument("--backend", default="auto")
        options = parser.parse_args()
        self.size: int = options.size
        self.command = [options.verilane, "run", ROOT / "rtl" / f"{design}.v", f"-G{parameter}={self.size}"]
        self.command += ["--backend", options.backend]

    def run(self, inputs: list[Row], record_from: int) -> list[Row]:
        """A row a cycle, in and out. An input that a row leaves out keeps its value."""
        with tempfile.NamedTemporaryFile("w", suffix=".csv") as stimulus:
            writer = csv.DictWriter(stimulus, ["cycle", *sorted({name for row in inputs for name in row})])
            writer.writeheader()
            for cycle, row in enumerate(inputs):
                writer.writerow(
                    {"cycle": cycle}
                    | {name: hex(value) if value > 9 else value for name, value in row.items()}
                )
            stimulus.flush()
            options = ["--stimulus", stimulus.name, "--record-from", str(record_from)]
            result = subprocess.run([*self.command, *options], stdout=subprocess.PIPE, text=True)
        if result.returncode != 0:
            sys.exit(result.returncode)
        rows = csv.DictReader(result.stdout.splitlines())
        return [{name: int(value, 0) for name, value in row.items()} for row in rows]


def pack(values: list[int], width: int) -> int:
    """Values side by side, the first lowest."""
    return sum(value % (1 << width) << i * width for i, value in enumerate(values))


def signed(value: int, width: int) -> int:
    """The low bits of a value, as two's complement."""
    half = 1 << width - 1
    return (value + half) % (2 * half) - half


def confirm(found: object, expected: object) -> None:
    if found != expected:
        sys.exit("error: the design and the Python model disagree")
    print("The Python model agrees.")
