#!/usr/bin/env python3
"""Times the Python package against the command and against C++, and checks that they agree.

Run it with a Python that has the package, after `./dev build`.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import verilane

ROOT = Path(__file__).parents[1]
REPEATS = 41


def medians(first: Callable[[], float], second: Callable[[], float]) -> tuple[float, float]:
    """Taken in turns, so that both meet the same noise. The least would reward one quiet spell."""
    times = np.median([(first(), second()) for _ in range(REPEATS)], axis=0)
    return times[0], times[1]


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder

    def simulator(self, design: Path, lanes: int) -> verilane.Simulator:
        options = self.options
        return verilane.Simulator(
            verilane.compile(design),
            lanes,
            backend=options.backend,
            threads=options.threads,
            keep=options.keep,
        )

    def command(self, design: Path, *arguments: str) -> float:
        """The pipeline's seconds. The rows are left in rows.npz."""
        engine = [f"--backend={self.options.backend}", f"--threads={self.options.threads}"]
        words = [
            self.options.bin / "verilane",
            "run",
            design,
            *arguments,
            *engine,
            "-o",
            "rows.npz",
            "--report=report",
        ]
        subprocess.run(words, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        return float(json.loads((self.folder / "report").read_text())["seconds"]["pipeline"])

    def compare(self, title: str, python: Callable[[], float], command: Callable[[], float]) -> None:
        ours, theirs = medians(python, command)
        print(
            f"{title}: Python {ours * 1e3:.1f} ms, command {theirs * 1e3:.1f} ms, ratio {ours / theirs:.2f}"
        )

    def random_run(self, design: Path, lanes: int, cycles: int) -> None:
        compiled = verilane.compile(design)
        simulator = self.simulator(design, lanes)
        start = simulator.snapshot()
        random = [name for name in compiled.inputs if name not in ("clk", "reset")]

        def python() -> float:
            simulator.restore(start)
            simulator.set("reset", 1)
            simulator.run(4, random=random)
            simulator.set("reset", 0)
            return timed(lambda: simulator.run(cycles - 4, random=random))

        arguments = [
            "--reset=reset",
            "--random",
            f"--lanes={lanes}",
            f"--cycles={cycles}",
            f"--record-from={cycles - 1}",
        ]
        self.compare(
            f"{design.parent.name}, {lanes} lanes, {cycles} cycles",
            python,
            lambda: self.command(design, *arguments),
        )
        with np.load(self.folder / "rows.npz") as rows:
            np.testing.assert_array_equal(simulator.get("signature"), rows["signature"][:, 0])

    def flagship(self, design: Path, cycles: int) -> None:
        random = np.random.default_rng(0)
        vowels = int.from_bytes(random.bytes(288), "little") >> 4
        word = random.integers(0, 2300, cycles, np.uint16)
        np.save(self.folder / "word.npy", word)
        (self.folder / "load.csv").write_text(f"load,vowels\n1,{vowels:#x}\n")
        (self.folder / "start.csv").write_text("load,valid\n0,1\n")
        (self.folder / "read.csv").write_text("valid,shift\n0,1234\n")
        simulator = self.simulator(design, 1)
        simulator.set("vowels", vowels)
        simulator.set("shift", 1234)

        def python() -> float:
            simulator.run(inputs={"load": [1, 0], "valid": [0, 1], "symbol": [0, 0]})
            return timed(lambda: simulator.run(inputs={"symbol": word}))

        phases = [f"--stimulus={phase}" for phase in ("load.csv", "start.csv", "symbol=word.npy", "read.csv")]
        self.compare(
            f"{design.stem}, {cycles} cycles",
            python,
            lambda: self.command(design, *phases, f"--record-from={cycles + 2}"),
        )
        with np.load(self.folder / "rows.npz") as rows:
            np.testing.assert_array_equal(simulator.get("answer"), rows["answer"].ravel())

    def single_steps(self, design: Path, lanes: int, steps: int) -> None:
        simulator = self.simulator(design, lanes)

        def loop() -> None:
            for _ in range(steps):
                simulator.step()

        words = [
            self.options.bin / "single_steps",
            design,
            self.options.backend,
            str(lanes),
            str(steps),
            self.options.keep,
        ]
        python, native = medians(lambda: timed(loop) / steps, lambda: float(subprocess.check_output(words)))
        title = f"{design.parent.name}, a step of {lanes} lanes"
        print(f"{title}: Python {python * 1e6:.1f} us, C++ {native * 1e6:.1f} us")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", type=Path, nargs="+", help=".vlane files that suite.py has prepared")
    parser.add_argument("--flagship", type=Path, default=ROOT / "rtl/syllables.v")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--backend", default="avx2")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--keep", default="observed")
    parser.add_argument("--lanes", type=int, default=4096)
    options = parser.parse_args()
    options.bin = options.bin.resolve()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        for design in options.designs:
            bench.random_run(design.resolve(), options.lanes, 10_000)
            bench.single_steps(design.resolve(), 4096, 2000)
        bench.flagship(options.flagship.resolve(), 7_000_000)


if __name__ == "__main__":
    main()
