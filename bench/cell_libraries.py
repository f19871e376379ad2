#!/usr/bin/env python3
"""Has Yosys synthesize SERV to cell libraries, and times each netlist on one thread against Icarus."""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from commands import BenchError, run
from designs import BENCH, DESIGNS, all_designs
from prepare import find_tool, install_cores
from tables import table

SERV = next(design for design in all_designs() if design.name == "serv")
MEMORY = DESIGNS / "riscv/firmware_memory.v"  # It stays as it is, so that the firmware can be loaded.
STIMULUS = ["--random", "--reset", "reset", "--load", f"memory.ram={DESIGNS / SERV.image['file']}"]


@dataclass(frozen=True)
class Library:
    name: str
    synthesis: str  # Yosys's command.
    models: str  # In Yosys's own folder.


LIBRARIES = [
    Library("simcells", "synth -flatten", "simcells.v"),
    Library("ice40", "synth_ice40", "ice40/cells_sim.v"),
]


def synthesize(yosys: Path, library: Library, cores: Path, folder: Path) -> list[Path]:
    """Writes the netlist into the folder, and returns the files that make up the design."""
    netlist = folder / f"serv_{library.name}.v"
    sources = [*sorted((cores / SERV.package["root"] / "rtl").glob("*.v")), DESIGNS / SERV.files[-1]]
    script = [
        f'read_verilog -lib "{MEMORY}"',
        "read_verilog -defer -sv " + " ".join(f'"{source}"' for source in sources),
        f"{library.synthesis} -top {SERV.top}",
        f'write_verilog -noattr -noexpr "{netlist}"',
    ]
    run([yosys, "-q", "-p", "; ".join(script)])
    return [netlist, MEMORY, yosys.resolve().parents[1] / "share/yosys" / library.models]


def rate(verilane: Path, design: list[Path], folder: Path, options: str) -> float:
    """Lane-cycles a second, at the best of three runs."""
    report = folder / "report.json"
    command = [verilane, "run", *design, "--top", SERV.top, *STIMULUS, "--no-rows", "--report", report]
    rates = []
    for _ in range(3):
        run([*command, "--threads", "1", *options.split()])
        figures = json.loads(report.read_text())
        rates.append(float(figures["lane_cycles"] / figures["seconds"]["pipeline"]))
    return max(rates)


def measure(verilane: Path, cores: Path, folder: Path) -> list[list[str]]:
    if (yosys := find_tool("yosys")) is None:
        raise BenchError("Yosys is not installed; ./dev yosys installs it")
    install_cores([SERV], cores)
    rows = []
    for library in LIBRARIES:
        design = synthesize(yosys, library, cores, folder)
        icarus = rate(verilane, design, folder, "--backend icarus --cycles 5000")
        rows.append([library.name, f"{icarus:,.0f}"])
        for states in ("", "--four-state"):
            ours = rate(verilane, design, folder, f"--lanes 4096 --cycles 5000 {states}")
            rows[-1].append(f"{ours / 1e6:.3g} M ({float(f'{ours / icarus:.2g}'):,.0f}x)")
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verilane", type=Path, default=BENCH.parent / "build/bin/verilane")
    parser.add_argument("--cores", type=Path, default=BENCH.parent / ".tools/cores")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            rows = measure(options.verilane.resolve(), options.cores, Path(scratch))
    except BenchError as error:
        print(error, file=sys.stderr)
        return 1
    print(table(["Library", "Icarus", "Two states", "Four states"], rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
