"""Building and running the Verilator and CXXRTL models that the prepare step wrote."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import run
from designs import BENCH

COMPILER = os.environ.get("VERILANE_CXX") or "g++"
FAST = ["-O3", "-march=native"]
# Every translation unit spends about a second on Verilator's headers, so files are compiled in bundles.
BUNDLE_BYTES = 1_000_000


def bundles(files: list[Path]) -> list[list[Path]]:
    groups: list[list[Path]] = []
    for file in files:
        if not groups or sum(member.stat().st_size for member in groups[-1]) > BUNDLE_BYTES:
            groups.append([])
        groups[-1].append(file)
    return groups


class Rival:
    def __init__(self, sources: Path, scratch: Path, reset_cycles: int) -> None:
        self.sources = sources
        self.scratch = scratch
        self.reset_cycles = reset_cycles

    def build(self, pool: ThreadPoolExecutor) -> float:
        """Returns the processor time. Code that runs once is not optimised, as in Verilator's makefiles."""
        self.scratch.mkdir()
        include = self.sources.parents[1] / "include"
        files = sorted(self.sources.glob("*.cpp"), reverse=True)
        units = [(group, FAST) for group in bundles([file for file in files if "__Slow" not in file.name])]
        units += [(group, ["-O0"]) for group in bundles([file for file in files if "__Slow" in file.name])]
        if self.sources.name == "verilator":
            # The runtime holds the evaluation loop: at its usual -Os, a small design runs 40% slower.
            units.append(([include / "verilated.cpp", include / "verilated_threads.cpp"], ["-O2"]))
        common = [
            COMPILER,
            "-std=gnu++17",
            "-w",
            "-fcf-protection=none",
            "-DNDEBUG",
            "-DVL_TIME_CONTEXT",
            "-c",
        ]
        common += [f"-I{folder}" for folder in (include, include / "vltstd", BENCH)]

        def compile_unit(number: int) -> float:
            group, options = units[number]
            (self.scratch / f"{number}.cpp").write_text("".join(f'#include "{file}"\n' for file in group))
            return run([*common, *options, f"{number}.cpp"], self.scratch).cpu_seconds

        seconds = sum(pool.map(compile_unit, range(len(units))))
        objects = [f"{number}.o" for number in range(len(units))]
        return seconds + run([COMPILER, "-pthread", *objects, "-o", "harness"], self.scratch).cpu_seconds

    def simulate(self, entropy: bytes, record_from: int) -> tuple[list[str], float]:
        (self.scratch / "entropy").write_bytes(entropy)
        command = [self.scratch / "harness", self.scratch / "entropy", self.reset_cycles, record_from]
        *rows, seconds = run(command).output.splitlines()
        return rows, float(seconds)

    def rate(self, repeats: int) -> float:
        """Cycles a second in the best of several runs, each about a third of a second long."""

        def rate_over(cycles: int) -> float:
            return cycles / self.simulate(random.Random(0).randbytes(4 * cycles), cycles)[1]

        cycles = round(rate_over(2000) / 3)
        return max(rate_over(cycles) for _ in range(repeats))
