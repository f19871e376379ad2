#!/usr/bin/env python3
"""Times the front end against `verilator --lint-only`, and the interpreter of benches against Icarus."""

import argparse
import json
import os
import tempfile
from pathlib import Path

from benches import BENCHES, ROOT
from commands import Finished, run
from designs import all_designs
from prepare import install_cores, pip_install, require_tool
from tables import table

LINT = "--lint-only -Wno-fatal -Wno-lint -Wno-style -DSYNTHESIS --unroll-limit 1000000"
BENCH_CYCLES = 100_000
CONDITIONS = 10_000


def sources(cores: Path, scratch: Path) -> dict[str, tuple[Path, list[str]]]:
    """Each one's folder and arguments."""
    choices = "".join(f"    if (a == {i}) y = b + {i};\n" for i in range(CONDITIONS))
    (scratch / "ifs.sv").write_text(
        f"module ifs(input [31:0] a, b, output logic [31:0] y);\n  always_comb begin\n    y = 0;\n{choices}"
        "  end\nendmodule\n"
    )
    found = {
        "flagship": (ROOT, ["rtl/syllables.v"]),
        "flagship as a loop": (ROOT, ["tests/data/designs/syllables_loop.v", "-GK=2300"]),
        f"{CONDITIONS} ifs": (scratch, ["ifs.sv"]),
    }
    for top in json.loads((ROOT / "tests/real/tops.json").read_text()):
        if top["name"] in ("marocchino", "cva6"):
            if not (cores / top["folder"]).exists():
                pip_install([top["requirement"]], cores)
            found[top["name"]] = cores / top["folder"], top["arguments"].split()
    return found


def cold(command: list[object], folder: Path) -> Finished:
    """With an empty cache. Verilator's front script looks for its helpers on PATH."""
    path = f"{os.environ['PATH']}{os.pathsep}{require_tool('verilator').parent}"
    with tempfile.TemporaryDirectory() as cache:
        return run(command, folder, {"VERILANE_CACHE": cache, "PATH": path})


def reading(verilane: Path, cores: Path, scratch: Path) -> str:
    rows = []
    for name, (folder, arguments) in sources(cores, scratch).items():
        ours = cold([verilane, "compile", *arguments, "-o", scratch / "design.vlane"], folder)
        theirs = cold([require_tool("verilator"), *LINT.split(), *arguments], folder)
        rows.append(
            [name, *(f"{each.cpu_seconds:.2f} s, {each.peak_bytes / 1e6:.0f} MB" for each in (ours, theirs))]
        )
    return table(["Source", "verilane", "Verilator"], rows)


def interpreting(verilane: Path, cores: Path, scratch: Path) -> str:
    """The benches check themselves, and a failure ends either simulator with status 1."""
    rows = []
    for bench in BENCHES:
        if bench.name in ("packets", "random_programs"):
            files, length = bench.files(cores), bench.lasting(BENCH_CYCLES)
            ours = cold([verilane, "sim", *files, *bench.options, length, "--backend", "interp"], scratch)
            run([require_tool("iverilog"), "-g2012", "-s", "tb", *files], scratch)
            theirs = run([require_tool("vvp"), "-N", "a.out", length], scratch)
            rows.append([bench.name, f"{ours.cpu_seconds:.2f} s", f"{theirs.cpu_seconds:.2f} s"])
    return table(["Bench", "verilane", "Icarus"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verilane", type=Path, default=ROOT / "build/bin/verilane")
    parser.add_argument("--cores", type=Path, default=ROOT / ".tools/cores", help="where they are installed")
    options = parser.parse_args()
    verilane, cores = options.verilane.absolute(), options.cores.absolute()
    install_cores(all_designs(), cores)
    with tempfile.TemporaryDirectory() as scratch:
        print(reading(verilane, cores, Path(scratch)))
        print(interpreting(verilane, cores, Path(scratch)), end="")


if __name__ == "__main__":
    main()
