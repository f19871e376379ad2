#!/usr/bin/env python3
"""Holds the cost model's estimates against measurements, on designs that suite.py has prepared.

It prints each ratio of measured to estimated time, and their medians, by which to scale kRates in
engine/costs.cpp.
"""

import argparse
import json
import re
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import run
from designs import BENCH, DESIGNS, Design, all_designs

FORMS = ("array", "planes", "words", "scalar")


def job(design: Design, folder: Path, backend: str, form: str) -> list[object]:
    """One that runs for a tenth of a second or so."""
    if form == "array":
        lanes, cycles = 1, 20_000 if backend == "cuda" else 500_000
    elif form == "scalar" and backend != "cuda":
        lanes, cycles = 1, 500_000
    else:
        lanes, cycles = 135_168 if backend == "cuda" else 4096, 2000
    words: list[object] = [folder / design.name / "design.vlane", "--backend", backend, "--kernels", form]
    words += ["--random", "--lanes", lanes, "--cycles", cycles, "--record-from", cycles - 1]
    words += ["--reset", f"reset=1:{design.reset_cycles}", "--threads", 1]
    if design.image:
        words += ["--load", f"{design.image['memory']}={DESIGNS / design.image['file']}"]
    return words


def measure(verilane: Path, words: list[object], cache: Path) -> dict[str, float]:
    cache.mkdir(exist_ok=True)
    environment = {"VERILANE_CACHE": str(cache), "CUDA_CACHE_DISABLE": "1"}  # NVRTC has a cache of its own.
    run([verilane, "run", *words, "--report", cache / "report"], environment=environment)
    seconds: dict[str, float] = json.loads((cache / "report").read_text())["seconds"]
    return seconds


def estimate(verilane: Path, words: list[object], cache: Path) -> tuple[float, float]:
    """The cache must not have the kernels yet, or their compile counts as free."""
    account = run([verilane, "explain", *words], environment={"VERILANE_CACHE": f"{cache}-explained"}).output
    found = re.search(r"(\S+) s to compile and (\S+) s to run", account)
    if found is None:
        raise SystemExit(f"explain gave no estimate for {words[0]}")
    return float(found[1]), float(found[2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verilane", type=Path, default=BENCH.parent / "build/bin/verilane")
    parser.add_argument("--folder", type=Path, default=BENCH.parent / "build-bench")
    parser.add_argument("--backends", nargs="+", default=["avx2"])
    parser.add_argument("--jobs", type=int, default=1, help="compiles at once")
    options = parser.parse_args()
    verilane = options.verilane.absolute()
    designs = [design for design in all_designs() if not design.array_cycles]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        for backend in options.backends:
            jobs = [job(design, options.folder, backend, form) for form in FORMS for design in designs]
            caches = [Path(scratch, f"{backend}{i}") for i in range(len(jobs))]
            colds = list(pool.map(measure, [verilane] * len(jobs), jobs, caches))
            estimates = list(pool.map(estimate, [verilane] * len(jobs), jobs, caches))
            warms = [measure(verilane, words, cache) for words, cache in zip(jobs, caches, strict=True)]
            for column, (name, measured) in enumerate((("compile", colds), ("pipeline", warms))):
                ratios = [each[name] / guess[column] for each, guess in zip(measured, estimates, strict=True)]
                for i, form in enumerate(FORMS):
                    row = ratios[i * len(designs) : (i + 1) * len(designs)]
                    cells = " ".join(f"{ratio:5.2f}" for ratio in row)
                    print(
                        f"{backend:9}{form:7}{name:9}{cells}   median {statistics.median(row):.2f}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
