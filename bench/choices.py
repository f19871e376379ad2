#!/usr/bin/env python3
"""Races the default back end and form against each explicit choice, with no kernel cached.

It prints those that were over 1.5 times as fast and half a second sooner, and then ends with status 1.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from commands import BenchError
from designs import BENCH, DESIGNS, all_designs

SIZES = ((1, 10_000), (1, 5_000_000), (16, 300_000), (1000, 50_000), (1_000_000, 500))  # Lanes and cycles.
GALLERY_SIZES = ((1, 10_000), (1, 1_000_000), (16, 50_000), (1000, 1000), (30_000, 150))


def seconds_of(words: list[object], limit: float) -> float | None:
    """The wall-clock time of a run, or None if it passed the limit or this choice cannot run the job."""
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        with subprocess.Popen(
            [str(word) for word in words],
            env={**os.environ, "VERILANE_CACHE": cache, "CUDA_CACHE_DISABLE": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            try:
                status = process.wait(limit)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)  # With its compilers.
                return None
        if status != 0 and "--backend" not in words:
            raise BenchError(f"{' '.join(map(str, words))} ended with status {status}")
        return time.perf_counter() - start if status == 0 else None


def race(words: list[object], options: argparse.Namespace) -> tuple[float, list[str]]:
    """The default's time, and the choices that beat it by too much."""
    default = seconds_of(words, options.limit) or options.limit
    bound = min(default / 1.5, default - 0.5)
    winners = []
    for backend, form in product(options.backends, ("array", "planes", "words", "scalar")):
        if bound < 0.2 or (backend, form) == ("cuda", "scalar"):
            continue
        if seconds := seconds_of([*words, "--backend", backend, "--kernels", form], bound):
            winners.append(f"{backend} {form} {seconds:.2f} s")
    return default, winners


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("others", nargs="*", type=Path, help="more designs, such as netlists, that need no reset")
    add("--verilane", type=Path, default=BENCH.parent / "build/bin/verilane")
    add("--folder", type=Path, default=BENCH.parent / "build-bench", help="what suite.py has prepared")
    add("--backends", nargs="+", default=["avx2"], help="the best CPU back end, and cuda if there is a GPU")
    add("--limit", type=float, default=10, help="the seconds after which the default is stopped")
    add("--jobs", type=int, default=1, help="races at once; each runs on one thread")
    options = parser.parse_args()

    jobs: list[tuple[str, list[object], int, int]] = []
    for design in all_designs():
        path = options.folder / design.name / "design.vlane"
        given: list[object] = [path, "--reset", f"reset=1:{design.reset_cycles}"]
        if design.image:
            given += ["--load", f"{design.image['memory']}={DESIGNS / design.image['file']}"]
        if path.exists():
            jobs += [
                (design.name, given, *size) for size in (GALLERY_SIZES if design.array_cycles else SIZES)
            ]
    jobs += [(path.stem, [path], *size) for path in options.others for size in SIZES]

    def report(job: tuple[str, list[object], int, int]) -> bool:
        name, given, lanes, cycles = job
        words = [options.verilane, "run", *given, "--random", "--lanes", lanes, "--cycles", cycles]
        default, winners = race([*words, "--record-from", cycles - 1, "--threads", 1], options)
        print(f"{name:18}{lanes:8} x {cycles:<8}{default:6.2f} s  {', '.join(winners)}".rstrip(), flush=True)
        return bool(winners)

    with ThreadPoolExecutor(options.jobs) as pool:
        misses = sum(pool.map(report, jobs))
    print(f"{misses} of {len(jobs)} defaults missed")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
