#!/usr/bin/env python3
"""Checks and times verilane's back ends against Verilator and CXXRTL. See README.md."""

import argparse
import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from commands import BenchError, run
from designs import BENCH, Design, all_designs
from measure import CPU_BACKENDS, Measurement, Settings
from prepare import Preparer
from tables import markdown

ROOT = BENCH.parent


def absolute(text: str) -> Path:
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [design.name for design in all_designs()]
    add = parser.add_argument
    add("step", nargs="?", choices=["prepare", "measure"], help="one step alone; by default, both")
    add("--designs", nargs="+", choices=names, default=names, metavar="NAME", help=f"of {', '.join(names)}")
    add("--backends", nargs="+", metavar="NAME", help="by default, all of ours that can run here")
    add("--verilane", type=absolute, default=ROOT / "build/bin/verilane", help="the program to measure")
    add("--folder", type=absolute, default=ROOT / "build-bench", help="what prepare writes and measure reads")
    add("--cores", type=absolute, default=ROOT / ".tools/cores", help="where the cores are installed")
    add("--json", type=absolute, help="also write the figures to this file")
    add("--cycles", type=int, default=5000, help="of each batch lane")
    add("--cpu-lanes", type=int, default=4096)
    add("--gpu-lanes", type=int, default=1 << 18)
    add("--repeats", type=int, default=3, help="timed runs, of which the best counts")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="builds and checks at once")
    return parser.parse_args()


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def available_backends(verilane: Path, folder: Path) -> list[str]:
    backends = []
    for backend in ["interp", *CPU_BACKENDS, "cuda"]:
        try:
            run([verilane, "run", folder / "entropy.vlane", "--cycles", 1, "--backend", backend])
            backends.append(backend)
        except BenchError as error:
            note(f"skipped {backend}: {str(error).partition(os.linesep)[2].strip()}")
    return backends


def prepare(arguments: argparse.Namespace, designs: list[Design]) -> None:
    note(f"preparing {arguments.folder}")
    preparer = Preparer(arguments.verilane, arguments.folder, arguments.cores)
    preparer.prepare_shared(designs)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        list(pool.map(preparer.prepare, designs))


def measure(arguments: argparse.Namespace, designs: list[Design], scratch: Path) -> None:
    for design in designs:
        if not (arguments.folder / design.name / "translation_seconds.json").exists():
            raise BenchError(f"{design.name} is not in {arguments.folder}; run the prepare step first")
    backends = arguments.backends or available_backends(arguments.verilane, arguments.folder)
    if not set(backends) & set(CPU_BACKENDS):
        raise BenchError(f"results are compared on a CPU, so name one of {', '.join(CPU_BACKENDS)} too")
    sizes = arguments.cycles, arguments.cpu_lanes, arguments.gpu_lanes, arguments.repeats
    settings = Settings(arguments.verilane, arguments.folder, backends, *sizes)
    measurements = [Measurement(design, settings, scratch) for design in designs]

    note("building and checking")
    with ThreadPoolExecutor(arguments.jobs) as pool, ThreadPoolExecutor() as waiting:
        builds = [
            pool.submit(each.build_kernels, name)
            for each in measurements
            for name in backends
            if name != "interp"
        ]
        builds += [
            waiting.submit(each.build_rival, name, pool) for each in measurements for name in each.rivals
        ]
        for build in builds:
            build.result()
        list(pool.map(Measurement.check, measurements))

    results = []
    for each in measurements:  # One at a time, with the machine otherwise idle.
        note(f"timing {each.design.name}")
        each.time()
        results.append(each.figures)
        if arguments.json:
            arguments.json.write_text(
                json.dumps({"version": 1, "designs": list(map(asdict, results))}, indent=2)
            )
    print(markdown(results, backends), end="")


def main() -> int:
    arguments = parse_arguments()
    designs = [design for design in all_designs() if design.name in arguments.designs]
    try:
        if arguments.step != "measure":
            prepare(arguments, designs)
        if arguments.step != "prepare":
            with tempfile.TemporaryDirectory() as scratch:
                measure(arguments, designs, Path(scratch))
    except BenchError as error:
        note(f"error: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
