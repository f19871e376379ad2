"""The command: python3 -m tests.fuzz, from the repository's root."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .campaign import Tally, has_passed, run_bundle, stimulus_for, summary
from .compare import symptom
from .design import Design
from .families import FAMILIES
from .reducer import reduce
from .simulators import Bench, backend_options, write_sources
from .stimulus import add_unknowns

USUAL_SIMULATORS = (
    "icarus,verilator,sim,portable:array,portable:planes,portable:scalar,avx2:array,avx2:planes,avx2:words"
)


def run(bench: Bench, arguments: argparse.Namespace) -> int:
    first, count = map(int, arguments.seeds.split(":"))
    with ProcessPoolExecutor(arguments.jobs) as pool:
        bundles = [
            pool.submit(run_bundle, bench, arguments.on.split(","), family, seeds)
            for family in (FAMILIES[name] for name in arguments.families.split(","))
            for seeds in family.bundles(range(first, first + count))
        ]
        tally = sum((bundle.result() for bundle in bundles), Tally())
    print(summary(tally))
    return 0 if has_passed(tally) else 1


def shrink(bench: Bench, arguments: argparse.Namespace) -> int:
    name, _, seed = arguments.design.rpartition("_")
    family, simulator = FAMILIES[name], arguments.on
    design, stimulus = family.design(int(seed)), stimulus_for(family, int(seed), simulator)

    def symptoms(designs: Sequence[Design]) -> list[str]:
        ours, theirs = bench.run("interp", designs, stimulus), bench.run(simulator, designs, stimulus)
        return [
            symptom(design, ours[design.name], theirs[design.name], bench.has_four_states)
            for design in designs
        ]

    if not (wanted := symptoms([design])[0]):
        print(f"{design.name} does not fail on {simulator}")
        return 1
    design = reduce(design, lambda designs: [found == wanted for found in symptoms(designs)])
    arguments.out.mkdir(parents=True, exist_ok=True)
    options = (
        write_sources(arguments.out, [design], bench.has_four_states)
        + stimulus(arguments.out)
        + backend_options(simulator)
    )
    options += add_unknowns(arguments.out, options) if bench.has_four_states else []
    print(f"{design.source}// {wanted}. In {arguments.out}: verilane run {' '.join(options)}")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.fuzz")
    parser.add_argument("--verilane", type=Path, default="build/bin/verilane")
    parser.add_argument("--four-state", action="store_true", help="for icarus and the kernels")
    commands = parser.add_subparsers(required=True)
    campaign = commands.add_parser("run", help="compare simulators with the interpreter")
    campaign.add_argument("--families", default=",".join(FAMILIES))
    campaign.add_argument("--seeds", default="0:50", metavar="FIRST:COUNT")
    campaign.add_argument("--on", default=USUAL_SIMULATORS, metavar="SIMULATOR,...")
    campaign.add_argument("--jobs", type=int, default=1)
    campaign.set_defaults(command=run)
    reducer = commands.add_parser("reduce", help="shrink a design that fails")
    reducer.add_argument("design", metavar="FAMILY_SEED")
    reducer.add_argument("--on", required=True, metavar="SIMULATOR")
    reducer.add_argument("--out", type=Path, default="build/reduced")
    reducer.set_defaults(command=shrink)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return int(
            arguments.command(
                Bench(arguments.verilane.resolve(), Path(scratch), arguments.four_state), arguments
            )
        )


if __name__ == "__main__":
    sys.exit(main())
