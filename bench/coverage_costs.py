#!/usr/bin/env python3
"""What assertions and each kind of coverage add to a run of PicoRV32's and Ibex's firmware."""

import argparse
import json
import tempfile
from pathlib import Path

from commands import run
from designs import BENCH, DESIGNS, all_designs
from prepare import install_cores
from tables import table

NAMES = ["picorv32-firmware", "ibex"]
JOBS = {
    "line, branch": ["--coverage", "c.dat", "--coverage-kinds", "line,branch"],
    "toggle": ["--coverage", "c.dat", "--coverage-kinds", "toggle"],
    "all, with --rank": ["--rank", "r.csv", "--coverage-kinds", "line,branch,toggle"],
}


def prepare(arguments: argparse.Namespace) -> None:
    designs = [design for design in all_designs() if design.name in NAMES]
    cores = BENCH.parent / ".tools/cores"
    install_cores(designs, cores)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for design in designs:
        command = [arguments.verilane, "compile", *design.source_arguments(cores), "--top", design.top]
        run([*command, "-o", arguments.folder / f"{design.name}.vlane"])
        run([*command, "-USYNTHESIS", "-o", arguments.folder / f"{design.name}-assertions.vlane"])


def measure(arguments: argparse.Namespace, scratch: Path) -> None:
    def seconds(design: str, options: list[str]) -> float:
        command = [arguments.verilane, "run", arguments.folder / f"{design}.vlane", "--report", "report.json"]
        command += ["--backend", arguments.backend, "--threads", 1, "--random", "--reset", "reset"]
        command += ["--lanes", 262_144 if arguments.backend == "cuda" else 4096, "--cycles", 5000]
        run([*command, "--load", f"memory.ram={DESIGNS / 'riscv/firmware.hex'}", *options], scratch)
        return float(json.loads((scratch / "report.json").read_text())["seconds"]["pipeline"])

    rows = []
    for name in NAMES:
        jobs = [(name, []), (f"{name}-assertions", []), *((name, options) for options in JOBS.values())]
        rounds = [[seconds(*job) for job in jobs] for _ in range(arguments.repeats)]
        plain, *others = (min(times) for times in zip(*rounds, strict=True))
        rows.append([name, f"{plain:.3f} s", *(f"{other / plain:.2f}x" for other in others)])
    print(table(["design", "plain", "assertions", *JOBS], rows), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", nargs="?", choices=["prepare", "measure"], help="default: both")
    parser.add_argument("--verilane", type=lambda text: Path(text).absolute(), default="build/bin/verilane")
    parser.add_argument("--folder", type=lambda text: Path(text).absolute(), default="build-bench/coverage")
    parser.add_argument("--backend", default="avx512")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.step != "measure":
        prepare(arguments)
    if arguments.step != "prepare":
        with tempfile.TemporaryDirectory() as scratch:
            measure(arguments, Path(scratch))


if __name__ == "__main__":
    main()
