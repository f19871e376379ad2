#!/usr/bin/env python3
"""Runs each kind of job at a usual size and at ten times that, and prints how time and memory grew."""

import argparse
import random
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from commands import BenchError, Finished, run
from tables import table

ROOT = Path(__file__).resolve().parent.parent

FILTER = """module filter #(DEPTH = 16) (input clk, input [15:0] a, b, output reg [31:0] q = 0);
  reg [31:0] taps [DEPTH];
  always @(posedge clk) begin q <= q + (a ^ b) + taps[q % DEPTH]; if (a == 0) taps[b % DEPTH] <= q; end
endmodule
"""


@dataclass(frozen=True)
class Job:
    name: str
    usual: int
    unit: str
    arguments: Callable[[Path, int], str]  # Writes what the job reads into the folder.
    is_cold: bool = False  # Whether it starts with an empty cache.


def written(path: Path, lines: Iterable[str]) -> str:
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path.name


def csv_file(folder: Path, rows: int) -> str:
    def lines() -> Iterable[str]:
        yield "a,b"
        yield from (f"{random.getrandbits(16)},{random.getrandbits(16)}" for _ in range(rows))

    return written(folder / "in.csv", lines())


def vcd_file(folder: Path, cycles: int) -> str:
    def lines() -> Iterable[str]:
        yield "$scope module filter $end $var wire 1 c clk $end $var wire 16 a a $end $var wire 16 b b $end"
        yield "$upscope $end $enddefinitions $end"
        for cycle in range(cycles):
            yield f"#{2 * cycle}\n0c\nb{random.getrandbits(16):b} a\nb{random.getrandbits(16):b} b"
            yield f"#{2 * cycle + 1}\n1c"

    return written(folder / "in.vcd", lines())


def hex_file(folder: Path, words: int) -> str:
    return written(folder / "in.hex", (f"{random.getrandbits(32):x}" for _ in range(words)))


def register(number: int) -> str:
    """Names that differ only in their digits would be taken for an array."""
    return "r_" + str(number).translate(str.maketrans("0123456789", "abcdefghij"))


def tangle(folder: Path, registers: int) -> str:
    """Registers wired at random, so that nothing folds. Each brings about 80 gates."""

    def lines() -> Iterable[str]:
        yield "module tangle (input clk, input [7:0] a, output [7:0] q);"
        yield from (f"  reg [7:0] {register(name)} = 0;" for name in range(registers))
        for name in range(registers):
            x, y, z = (register(random.randrange(registers)) for _ in range(3))
            before = register(name - 1) if name else "a"
            value = f"{x}[{name % 8}] ? {before} {random.choice('+-')} {y} : {z} {random.choice('&|^')} a"
            yield f"  always @(posedge clk) {register(name)} <= {value};"
        yield f"  assign q = {register(registers - 1)};\nendmodule"

    return written(folder / "tangle.sv", lines())


RANDOM = "run filter.sv --random"
JOBS = [
    Job("Random lanes", 100_000, "lanes", lambda _, n: f"{RANDOM} --lanes {n} --cycles 500"),
    Job("Lanes to CSV", 10_000, "lanes", lambda _, n: f"{RANDOM} --lanes {n} --cycles 100 --out out.csv"),
    Job("Random cycles", 100_000, "cycles", lambda _, n: f"{RANDOM} --lanes 512 --cycles {n}"),
    Job("Cycles to .npz", 2000, "cycles", lambda _, n: f"{RANDOM} --lanes 512 --cycles {n} --out out.npz"),
    Job("CSV stimulus", 500_000, "rows", lambda f, n: f"run filter.sv --stimulus {csv_file(f, n)} --no-rows"),
    Job(
        "VCD stimulus", 200_000, "cycles", lambda f, n: f"run filter.sv --stimulus {vcd_file(f, n)} --no-rows"
    ),
    Job(
        "Memory image",
        500_000,
        "words",
        lambda f, n: f"run filter.sv -GDEPTH={n} --load taps={hex_file(f, n)} --cycles 9",
    ),
    Job("Reading gates", 300, "registers", lambda f, n: f"compile {tangle(f, n)} -o out.vlane", True),
    Job(
        "Gates to a batch result",
        300,
        "registers",
        lambda f, n: f"run {tangle(f, n)} --random --lanes 4096 --cycles 1000 --kernels batch",
        True,
    ),
    Job(
        "Gates to an array result",
        300,
        "registers",
        lambda f, n: f"run {tangle(f, n)} --random --cycles 100000 --kernels array",
        True,
    ),
]


def measure(verilane: Path, job: Job, size: int) -> Finished:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        random.seed(1)
        (folder / "filter.sv").write_text(FILTER)
        command = [verilane, *job.arguments(folder, size).split()]
        if command[1] == "run":
            command += ["--threads", "1"]
        runs = [
            run(command, folder, {"VERILANE_CACHE": f"{name}/cache"}) for _ in range(1 if job.is_cold else 2)
        ]
        return runs[-1]


def growth(small: float, large: float, digits: int) -> list[str]:
    return [f"{small:.{digits}f} to {large:.{digits}f}", f"{large / small:.1f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verilane", type=Path, default=ROOT / "build/bin/verilane")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="words from the names of the jobs to run")
    options = parser.parse_args()
    print(table(["Job", "Usual size", "Processor seconds", "Growth", "Peak MiB", "Growth"], []), end="")
    for job in JOBS:
        if options.jobs and not any(word.lower() in job.name.lower() for word in options.jobs):
            continue
        small, large = (measure(options.verilane.resolve(), job, job.usual * scale) for scale in (1, 10))
        cells = [job.name, f"{job.usual:,} {job.unit}", *growth(small.cpu_seconds, large.cpu_seconds, 2)]
        cells += growth(small.peak_bytes / 2**20, large.peak_bytes / 2**20, 0)
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
