"""The command: python3 -m tests.fuzz.benches, from the repository's root."""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .array_writer import ArrayBenchWriter
from .writer import BenchWriter

AGREED = "agreed"
NO_ANSWER = "Icarus crashed or hung, as it does on some x"


def run(*words: object, seconds: int = 300) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [str(word) for word in ("timeout", seconds, *words)], capture_output=True, text=True
    )


def states(arguments: argparse.Namespace) -> list[str]:
    return ["--four-state"] if arguments.four_state else []


def against_kernel(arguments: argparse.Namespace, source: Path) -> str:
    counted = ["--coverage"] if arguments.coverage else []
    done = run(arguments.compare_lanes, arguments.on, arguments.lanes, source, *states(arguments), *counted)
    return AGREED if done.returncode == 0 else f"status {done.returncode}: {done.stdout}{done.stderr}"


def against_icarus(arguments: argparse.Namespace, source: Path) -> str:
    command = (arguments.verilane, "sim", source, *states(arguments), "--backend")
    ours, theirs = (
        run(*command, "interp"),
        run(*command, "icarus", seconds=5 if arguments.four_state else 300),
    )
    if ours.returncode == 0 and arguments.four_state and theirs.returncode in (3, 124):
        return NO_ANSWER
    if ours.returncode != 0 or theirs.returncode != 0:
        return f"failed: {ours.stderr}{theirs.stderr}"
    for mine, other in zip(ours.stdout.split("\n"), theirs.stdout.split("\n"), strict=False):
        if mine != other:
            return f"we print '{mine}', and Icarus '{other}'"
    return AGREED


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.fuzz.benches")
    parser.add_argument("--verilane", type=Path, default="build/bin/verilane")
    parser.add_argument("--compare-lanes", type=Path, default="build/tests/compare_lanes")
    parser.add_argument("--seeds", default="0:50", metavar="FIRST:COUNT")
    parser.add_argument("--on", default="plan", help="plan, a back end that compiles, or icarus")
    parser.add_argument("--arrays", action="store_true", help="write arrays that fold; not for icarus")
    parser.add_argument("--four-state", action="store_true")
    parser.add_argument("--coverage", action="store_true", help="compare every count too; not for icarus")
    parser.add_argument("--lanes", type=int, default=6)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the benches")
    arguments = parser.parse_args()
    first, count = map(int, arguments.seeds.split(":"))
    compare = against_icarus if arguments.on == "icarus" else against_kernel

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.jobs) as pool:
        folder: Path = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)

        def attempt(seed: int) -> str:
            source = folder / f"bench{seed}.sv"
            has_races = compare is against_kernel
            writer = (
                ArrayBenchWriter(seed)
                if arguments.arrays
                else BenchWriter(seed, has_races, arguments.four_state)
            )
            source.write_text(writer.source())
            outcome = compare(arguments, source)
            if outcome != AGREED:
                print(f"{source.name}: {outcome[:400]}", flush=True)
            return outcome

        tally = Counter(pool.map(attempt, range(first, first + count)))
    print(f"{tally[AGREED]} of {count} benches agree on {arguments.on}, and {tally[NO_ANSWER]} had no answer")
    return 0 if tally[AGREED] + tally[NO_ANSWER] == count and tally[AGREED] > count / 2 else 1


if __name__ == "__main__":
    sys.exit(main())
