"""Measures the generated kernels beside the hand-tuned yardsticks, and checks every answer."""

import argparse
import struct
import sys
import tempfile
from array import array
from pathlib import Path

from runs import ROOT, SAMPLES, Command, Run, available, best, capture, reported

SCOPES = ("compute", "pipeline", "program", "process")


def write_npy(path: Path, values: "array[int]") -> None:
    header = f"{{'descr': '<u{values.itemsize}', 'fortran_order': False, 'shape': ({len(values)},)}}"
    header = header.ljust(117) + "\n"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + values.tobytes())


def stimulus_phases(sample: Path, folder: Path) -> list[str]:
    """The options that make `verilane run` load the ring, stream the word and read the answers."""
    length, size, state, given, *rest = map(int, sample.read_text().split())
    symbols = array("H", rest[:given])
    for _ in range(length - given):
        mixed, turn = ((state ^ state >> 18) >> 27) & 0xFFFFFFFF, state >> 59
        symbols.append(((mixed >> turn | mixed << (32 - turn)) & 0xFFFFFFFF) % size)
        state = (state * 6364136223846793005 + 2026081520260815) & 0xFFFFFFFFFFFFFFFF
    vowels = sum(bit << i for i, bit in enumerate(rest[given:]))
    (folder / "load.csv").write_text(f"load,vowels\n1,{vowels:#x}\n")
    columns = {"load": array("B", [0]) * length, "valid": array("B", [1]) * length, "symbol": symbols}
    for port, values in columns.items():
        write_npy(folder / f"{port}.npy", values)
    (folder / "read.csv").write_text("valid,shift\n" + "".join(f"0,{k}\n" for k in range(size)))
    stream = ",".join(f"{port}={folder / port}.npy" for port in columns)
    phases = [f"--stimulus={phase}" for phase in (folder / "load.csv", stream, folder / "read.csv")]
    return [*phases, f"--record-from={length + 1}"]


class Comparison:
    """One sample on one back end. The first row is the yardstick, which the others are divided by."""

    def __init__(self, build: Path, sample: str, backend: str, repeats: int) -> None:
        self.build, self.backend, self.repeats = build, backend, repeats
        self.input = SAMPLES / f"{sample}.in"
        self.answers = (SAMPLES / f"{sample}.out").read_text().split()
        self.rows: dict[str, list[Run]] = {}

    def keep(self, name: str, answers: list[str], run: Run) -> None:
        if answers != self.answers:
            sys.exit(f"{name} gave wrong answers for {self.input.name} on {self.backend}")
        self.rows.setdefault(name, []).append(run)

    def yardstick(self) -> None:
        result = capture([self.build / f"bench/yardstick-{self.backend}"], self.input.read_text())
        times = [float(milliseconds) / 1e3 for milliseconds in result.stderr.split()[1::2]]
        self.keep("yardstick", result.stdout.split(), Run("", dict(zip(SCOPES, times, strict=False))))

    def syllables(self, *options: str) -> None:
        run = reported([self.build / "bin/syllables", "--backend", self.backend, *options, self.input])
        self.keep(" ".join(["syllables", *options]), run.output.split(), run)

    def verilane(self, arguments: Command) -> None:
        run = reported(
            [self.build / "bin/verilane", "run", *arguments, "--backend", self.backend, "--threads=1"]
        )
        answers = [str(int(row.split(",")[1], 16)) for row in run.output.split()[1:]]
        self.keep("verilane run --threads=1", answers, run)

    def warm_gpu(self) -> None:
        for line in capture([self.build / "bench/warm-gpu", self.input]).stdout.splitlines():
            name, _, compute, pipeline, transforms = line.split()
            self.rows[f"{name}, warm"] = [Run("", {"compute": float(compute), "pipeline": float(pipeline)})]
            if float(transforms) > 0:
                self.rows[f"{name}, warm, transforms alone"] = [Run("", {"compute": float(transforms)})]

    def measure(self, run_arguments: Command) -> None:
        on_gpu = self.backend == "cuda"
        for repeat in range(self.repeats):  # Taking turns spreads the machine's noise over all rows.
            if repeat == 0 or not on_gpu:
                self.yardstick()
            for method in ("--method=direct", "--method=ntt"):
                self.syllables(method)
                if not on_gpu:
                    self.syllables(method, "--threads=1")
            if run_arguments:
                self.verilane(run_arguments)
        if on_gpu:
            self.warm_gpu()

    def print(self) -> None:
        title = f"{self.input.name} on {self.backend}, in ms"
        print(f"\n{title:<40}" + "".join(f"{scope:>10}" for scope in SCOPES) + "  compute / yardstick")
        yardstick = best(self.rows["yardstick"])["compute"]
        for name, runs in self.rows.items():
            seconds = best(runs)
            cells = "".join(f"{seconds[s] * 1e3:>10.4g}" if s in seconds else " " * 10 for s in SCOPES)
            print(f"{name:<40}{cells}{seconds['compute'] / yardstick:>21.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--design", type=Path, default=ROOT / "rtl/syllables.v", help="or a .vlane of it")
    parser.add_argument("--backends", default="avx2,avx512,cuda", help="those that run here are used")
    parser.add_argument("--repeats", type=int, default=5, help="the least time of this many is shown")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run_arguments = [options.design, *stimulus_phases(SAMPLES / "max.in", Path(folder))]
        for backend in available(options.build, options.backends.split(",")):
            for sample in ("max", "giga") if backend == "cuda" else ("max",):
                comparison = Comparison(options.build, sample, backend, options.repeats)
                comparison.measure(run_arguments if sample == "max" else [])
                comparison.print()


if __name__ == "__main__":
    main()
