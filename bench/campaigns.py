#!/usr/bin/env python3
"""Checks and times a memory dump, a fault campaign and an equivalence check, on one thread."""

import argparse
import csv
import json
import shutil
import tempfile
import time
from pathlib import Path

from commands import BenchError, run
from designs import BENCH, DESIGNS
from tables import rate_text, table

LANES = 4096
FAULT_CYCLES = 10_000
FIRMWARE = ["--random", "--reset", "reset", "--load", f"memory.ram={DESIGNS / 'riscv/firmware.hex'}"]
MULTIPLIERS = """
module plain(input [15:0] a, b, output [31:0] p);
  assign p = a * b;
endmodule
module shifting(input [15:0] a, b, output logic [31:0] p);
  always_comb begin
    p = 0;
    for (int i = 15; i >= 0; i--) p = (p << 1) + (a[i] ? 32'(b) : 0);
  end
endmodule
"""


class Campaigns:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.core = options.folder.absolute() / "picorv32-firmware/design.vlane"

    def seconds(self, *words: object) -> float:
        """Of the whole command, at the best of three runs. The first fills the cache."""
        command = [
            self.options.verilane.absolute(),
            *words,
            "--backend",
            self.options.backend,
            "--threads",
            1,
        ]
        return min(run(command, self.scratch).wall_seconds for _ in range(3))

    def dump(self) -> list[str]:
        job = ["run", self.core, *FIRMWARE, "--lanes", LANES, "--cycles", 5000]
        plain, dumping = self.seconds(*job), self.seconds(*job, "--dump", "memory.ram=dump")
        last = ["--lane", LANES - 1, "--backend", "interp", "--dump", "memory.ram=expected"]
        run([self.options.verilane.absolute(), *job, *last], self.scratch)
        name = f"memory.ram.{LANES - 1}.hex"
        if (self.scratch / "dump" / name).read_text() != (self.scratch / "expected" / name).read_text():
            raise BenchError("the last lane's dump differs from the interpreter's")
        start = time.perf_counter()
        shutil.copytree(self.scratch / "dump", self.scratch / "copy")
        copying = time.perf_counter() - start
        return ["--dump", f"{dumping:.2f} s", f"{plain:.2f} s without it; {copying:.2f} s to copy the files"]

    def outcomes(self, summary: str) -> dict[str, str]:
        with (self.scratch / summary).open() as rows:
            return {row["fault"]: row["outcome"] for row in csv.DictReader(rows)}

    def faults(self) -> list[str]:
        job = ["faults", self.core, *FIRMWARE, "--cycles", FAULT_CYCLES, "--sites", "core.*"]
        seconds = self.seconds(*job, "--summary", "all.csv", "--report", "report.json")
        sample = ["--samples", 10, "--backend", "interp", "--summary", "sample.csv"]
        run([self.options.verilane.absolute(), *job, *sample], self.scratch)
        outcomes = self.outcomes("all.csv")
        if not self.outcomes("sample.csv").items() <= outcomes.items():
            raise BenchError("a fault's outcome differs from the interpreter's")
        pipeline = json.loads((self.scratch / "report.json").read_text())["seconds"]["pipeline"]
        rate = rate_text(len(outcomes) * FAULT_CYCLES / pipeline)
        return [f"{len(outcomes)} faults", f"{seconds:.2f} s", f"{rate} fault-cycles a second of pipeline"]

    def equivalence(self) -> list[str]:
        """A difference would end the command with status 1."""
        (self.scratch / "both.sv").write_text(MULTIPLIERS)
        pair = ["both.sv", "--top", "plain", "--against", "both.sv", "--against-top", "shifting"]
        return ["equiv", f"{self.seconds('equiv', *pair, '--exhaustive'):.2f} s", "2^32 vectors"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verilane", type=Path, default=BENCH.parent / "build/bin/verilane")
    parser.add_argument("--folder", type=Path, default=BENCH.parent / "build-bench", help="from suite.py")
    parser.add_argument("--backend", default="avx512")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        campaigns = Campaigns(options, Path(scratch))
        rows = [campaigns.dump(), campaigns.faults(), campaigns.equivalence()]
    print(table(["Job", "Whole command", ""], rows), end="")


if __name__ == "__main__":
    main()
