#!/usr/bin/env python3
"""Checks and times `verilane sim` against `verilator --binary`, on whole test benches. See README.md."""

import argparse
import csv
import json
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from commands import BenchError, Finished, run
from designs import BENCH, DESIGNS, all_designs
from prepare import install_cores, pip_install, require_tool

ROOT = BENCH.parent
SERV = "pythondata_cpu_serv/verilog"
SERV_IMAGES = ["blinky", "zephyr_hello", "zephyr_hello_mt", "zephyr_phil"]
Z3 = "z3-solver==5.5.0.0"
VERILATOR_OPTIONS = "--binary -O3 --x-assign 0 --x-initial 0 -Wno-fatal -Wno-lint -Wno-style -o bench"


@dataclass(frozen=True)
class Bench:
    name: str
    sources: list[str]  # Patterns, under the designs, the cores or the repository.
    options: list[str]
    period: int  # Of its clock, in ticks.
    length: str  # The plusarg that sets it,
    per_cycle: float  # and about how much of it makes a cycle.
    lane_cycles: int  # Of each of many lanes.
    images: tuple[str, ...] = ()
    alone_cycles: int = 3_000_000
    share: int = 1  # It takes this fraction of the lanes.
    solver_cycles: int = 0  # If it has constraints, for which Verilator calls Z3: of Verilator's own run.
    optimisation: str = "-O3"  # Of Verilator's model.

    def files(self, cores: Path) -> list[Path]:
        roots = DESIGNS, cores, ROOT
        return [file for pattern in self.sources for root in roots for file in sorted(root.glob(pattern))]

    def lasting(self, cycles: int) -> str:
        return f"+{self.length}={round(cycles * self.per_cycle)}"


def array_bench(name: str) -> Bench:
    sources = ["benches/arrays.sv", f"rtl/{name}.v"]
    return Bench(name, sources, ["--top", f"{name}_tb"], 10_000, "cycles", 1, 5000, (), 200_000, 32)


BENCHES = [
    Bench("packets", ["benches/packets.sv"], ["--top", "tb"], 10_000, "items", 1 / 35, 7000),
    Bench(
        "random_programs",
        ["benches/random_programs.sv", "pythondata_cpu_picorv32/verilog/picorv32.v"],
        ["--top", "tb"],
        10_000,
        "items",
        1 / 640,
        6400,
    ),
    Bench(
        "serv",
        [
            "benches/vlog_tb_utils.v",
            f"{SERV}/bench/*.v",
            f"{SERV}/rtl/*.v",
            f"{SERV}/servant/servant.v",
            *(f"{SERV}/servant/servant_{part}.v" for part in ["arbiter", "mux", "ram", "timer", "gpio"]),
        ],
        ["--top", "servant_tb", "-DSERV_CLEAR_RAM", "-Gmemsize=32768"],
        62,
        "timeout",
        62,
        20_000,
        tuple(SERV_IMAGES),
    ),
    Bench("two_clocks", ["benches/two_clocks.sv"], ["--top", "tb"], 10_000, "items", 1 / 9, 4000),
    Bench(
        "layered", ["benches/layered.sv"], ["--top", "tb"], 10_000, "items", 1 / 6, 1500, solver_cycles=3000
    ),
    # At -O3, g++ takes minutes over Verilator's model of this one.
    replace(
        array_bench("syllables"),
        sources=["rtl/syllables_tb.sv", "rtl/syllables.v"],
        length="symbols",
        optimisation="-O1",
    ),
    *map(array_bench, ["life", "matrix_unit", "correlator", "edit_distance"]),
]


def prepare(bench: Bench, arguments: argparse.Namespace) -> None:
    folder = arguments.folder / bench.name
    folder.mkdir(parents=True, exist_ok=True)
    files = bench.files(arguments.cores)
    run([arguments.verilane, "compile", "--for", "sim", *files, *bench.options, "-o", folder / "bench.vlane"])
    for image in bench.images:
        shutil.copy(arguments.cores / SERV / f"sw/{image}.hex", folder)
    (folder / "tests").write_text("".join(f"{image} +firmware={image}.hex\n" for image in bench.images))
    verilator = require_tool("verilator")
    with tempfile.TemporaryDirectory() as scratch:
        make = f"OPT_FAST={bench.optimisation} OBJCACHE= CXX=g++ LINK=g++ AR=ar"
        options = ["-CFLAGS", "-march=native", "-MAKEFLAGS", make]
        environment = {"PATH": f"{os.environ['PATH']}:{verilator.parent}"}
        command = [verilator, *VERILATOR_OPTIONS.split(), *options, "--Mdir", scratch, *files, *bench.options]
        run(command, environment=environment)
        shutil.copy(Path(scratch) / "bench", folder / "verilated")
        if bench.solver_cycles:
            pip_install([Z3], Path(scratch, "z3"))
            shutil.copy(Path(scratch, "z3/bin/z3"), folder)


class Measurement:
    def __init__(self, bench: Bench, arguments: argparse.Namespace, scratch: Path) -> None:
        self.bench = bench
        self.arguments = arguments
        self.folder = arguments.folder / bench.name
        self.scratch = scratch

    def verilane(self, command: str, options: list[object]) -> Finished:
        words = [self.arguments.verilane, command, "bench.vlane", *options]
        return run(words, self.folder, {"VERILANE_CACHE": str(self.scratch / "cache")})

    def sim(self, options: list[object]) -> tuple[list[int], float, float]:
        """Each lane's end time, the seconds that the lanes took, and those of the whole command."""
        summary, report = self.scratch / "summary.csv", self.scratch / "report.json"
        finished = self.verilane("sim", [*options, "--summary", summary, "--report", report])
        with summary.open() as rows:
            times = [int(row["time"]) for row in csv.DictReader(rows)]
        return times, json.loads(report.read_text())["seconds"]["pipeline"], finished.wall_seconds

    def many(self, lanes: int) -> list[object]:
        tests = ["--tests", "tests"] if self.bench.images else []
        seeds = lanes // max(len(self.bench.images), 1)
        return [*tests, "--seeds", seeds, self.bench.lasting(self.bench.lane_cycles)]

    def alone(self) -> list[str]:
        images = [f"+firmware={name}.hex" for name in self.bench.images[-1:]]
        return [self.bench.lasting(self.bench.alone_cycles), *images]

    def rate(self, options: list[object]) -> float:
        runs = [self.sim(options) for _ in range(self.arguments.repeats)]
        return max(sum(times) / self.bench.period / seconds for times, seconds, _ in runs)

    def verilator_rate(self) -> float:
        cycles = self.bench.solver_cycles
        command = ["./verilated", *([self.bench.lasting(cycles)] if cycles else self.alone())]
        solver = {"VERILATOR_SOLVER": "./z3 --in"}
        runs = [run(command, self.folder, solver) for _ in range(self.arguments.repeats)]
        told = runs[0].output.partition("cycles=")[2].split()
        # The solver's time is not among the model's own.
        seconds = min(each.wall_seconds if cycles else each.cpu_seconds for each in runs)
        return (int(told[0]) if told else self.bench.alone_cycles) / seconds

    def row(self) -> list[str]:
        cpu, *others = self.arguments.backends
        cold = []
        for backend in self.arguments.backends:
            _, seconds, whole = self.sim([*self.many(40), "--backend", backend])
            cold.append(f"{whole - seconds:.1f} s")
        backends = ",".join(["interp", *self.arguments.backends])
        short = [self.bench.lasting(300)] if self.bench.share > 1 else []
        self.verilane("check", [*short, *self.many(40), "--backends", backends, "--full"])
        baseline = self.verilator_rate()
        cells = [self.bench.name, f"{baseline / 1e6:.3g} M"]
        cells.append(f"{self.rate([*self.alone(), '--backend', cpu]) / baseline:.1f}x")
        for backend in [cpu, *others]:
            if backend == "cuda":
                rate = self.rate(
                    [*self.many(self.arguments.gpu_lanes // self.bench.share), "--backend", backend]
                )
                cells.append(f"{rate / 1e9:.2g} G")
            else:
                rate = self.rate(
                    [
                        *self.many(self.arguments.cpu_lanes // self.bench.share),
                        "--backend",
                        backend,
                        "--threads",
                        1,
                    ]
                )
                cells.append(f"{rate / baseline:.1f}x")
        return [*cells, ", ".join(cold)]


def parse_arguments() -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    names = [bench.name for bench in BENCHES]
    add = parser.add_argument
    add("step", nargs="?", choices=["prepare", "measure"], help="one step alone; by default, both")
    add("--benches", nargs="+", choices=names, default=names, metavar="NAME", help=f"of {', '.join(names)}")
    add("--backends", nargs="+", default=["avx512"], metavar="NAME", help="the first is a CPU's")
    add("--verilane", type=absolute, default=ROOT / "build/bin/verilane", help="the program to measure")
    add("--folder", type=absolute, default=ROOT / "build-bench/benches", help="what prepare writes")
    add("--cores", type=absolute, default=ROOT / ".tools/cores", help="where the cores are installed")
    add("--cpu-lanes", type=int, default=4096)
    add("--gpu-lanes", type=int, default=1_000_000)
    add("--repeats", type=int, default=3, help="timed runs, of which the best counts")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    benches = [bench for bench in BENCHES if bench.name in arguments.benches]
    try:
        if arguments.step != "measure":
            install_cores(all_designs(), arguments.cores)
            for bench in benches:
                prepare(bench, arguments)
        if arguments.step != "prepare":
            titles = ["Bench", "Verilator, cycles/s", "One seed", *arguments.backends, "Cold compile"]
            print(f"| {' | '.join(titles)} |\n|{' --- |' * len(titles)}")
            with tempfile.TemporaryDirectory() as scratch:
                for bench in benches:
                    print(f"| {' | '.join(Measurement(bench, arguments, Path(scratch)).row())} |", flush=True)
    except BenchError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
