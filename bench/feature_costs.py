#!/usr/bin/env python3
"""What assertions, four states and each kind of coverage add to a run of the benchmark's designs."""

import argparse
import json
import re
import tempfile
from pathlib import Path

from commands import BenchError, run
from designs import BENCH, DESIGNS, Design, all_designs
from prepare import install_cores
from tables import table

CHOSEN = [
    design for design in all_designs() if design.name in ("picorv32-firmware", "ibex", "sha256", "aes128")
]
JOBS = {
    "four states": ["--four-state"],
    "line, branch": ["--coverage", "c.dat", "--coverage-kinds", "line,branch"],
    "toggle": ["--coverage", "c.dat", "--coverage-kinds", "toggle"],
    "all, with --rank": ["--rank", "r.csv", "--coverage-kinds", "line,branch,toggle"],
}


def prepare(arguments: argparse.Namespace) -> None:
    cores = BENCH.parent / ".tools/cores"
    install_cores(CHOSEN, cores)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for design in CHOSEN:
        command = [arguments.verilane, "compile", *design.source_arguments(cores), "--top", design.top]
        run([*command, "-o", arguments.folder / f"{design.name}.vlane"])
        run([*command, "-USYNTHESIS", "-o", arguments.folder / f"{design.name}-assertions.vlane"])


def agree(plain: str, other: str) -> bool:
    """Whether two CSV results have the same values, but for those that four states leave unknown."""
    cells = zip(re.split("[,\n]", plain), re.split("[,\n]", other), strict=True)
    return all(a == b or re.search("[xz]", b[2:]) for a, b in cells)


def measure(arguments: argparse.Namespace, scratch: Path) -> None:
    def seconds(design: Design, variant: str, options: list[str]) -> float:
        command = [arguments.verilane, "run", arguments.folder / f"{design.name}{variant}.vlane", *options]
        command += ["--backend", arguments.backend, "--threads", 1, "--random", "--reset", "reset"]
        command += ["--lanes", 262_144 if arguments.backend == "cuda" else 4096, "--cycles", 5000]
        if design.image:
            command += ["--load", f"memory.ram={DESIGNS / 'riscv/firmware.hex'}"]
        run([*command, "--report", "report.json"], scratch)
        return float(json.loads((scratch / "report.json").read_text())["seconds"]["pipeline"])

    def last_rows(design: Design, variant: str, options: list[str]) -> str:
        seconds(design, variant, [*options, "--record-from", "4999", "--out", "last.csv"])
        return (scratch / "last.csv").read_text()

    rows = []
    for design in CHOSEN:
        jobs = [("", []), ("-assertions", []), *(("", options) for options in JOBS.values())]
        expected, *results = (last_rows(design, *job) for job in jobs)
        if not all(agree(expected, result) for result in results):
            raise BenchError(f"a feature changes the last outputs of {design.name}")
        rounds = [[seconds(design, *job) for job in jobs] for _ in range(arguments.repeats)]
        plain, *others = (min(times) for times in zip(*rounds, strict=True))
        rows.append([design.name, f"{plain:.3f} s", *(f"{other / plain:.2f}x" for other in others)])
        if not design.image:  # The ciphers have no assertions.
            rows[-1][2] = ""
    print(table(["design", "plain", "assertions", *JOBS], rows), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", nargs="?", choices=["prepare", "measure"], help="default: both")
    parser.add_argument("--verilane", type=lambda text: Path(text).absolute(), default="build/bin/verilane")
    parser.add_argument("--folder", type=lambda text: Path(text).absolute(), default="build-bench/features")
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
