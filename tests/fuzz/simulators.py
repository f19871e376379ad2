"""Runs designs with the verilane command."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .design import CONNECTIONS, PORTS, Design
from .playback import write_bench
from .stimulus import add_unknowns
from .syntax import macro_definitions

REFERENCES = ("icarus", "verilator")
EVENTS = "sim"  # The program interpreter, under a bench. It runs the rows of the stimulus file.
TIME_PASSES = ("loop-order", "banks", "counters", "time-chunks")

Stimulus = Callable[[Path], list[str]]  # Writes its files into a folder, and gives its options.
Trace = dict[tuple[int, int], str]  # One design's output as a CSV file has it, by lane and cycle.


class RunError(Exception):
    """The command gave no rows."""


def installed_verilator() -> str:
    """The one that ./dev installs, or else the system's."""
    own = Path(__file__).resolve().parents[2] / ".tools/eda/bin/verilator"
    return str(own) if own.exists() else "verilator"


def backend_options(simulator: str) -> list[str]:
    """A simulator is a back end, then perhaps a form of kernel, as in avx2:words."""
    backend, _, form = simulator.partition(":")
    return ["--backend", backend, *(["--kernels", form] if form else [])]


def write_sources(folder: Path, designs: Sequence[Design], has_four_states: bool) -> list[str]:
    """Puts the designs under one top module. Each has a file, so that an error's place names it."""
    outputs = "".join(f",\n    output [{design.width - 1}:0] {design.name}_y" for design in designs)
    instances = "".join(
        f"  {design.name} u_{letters(i)}({CONNECTIONS}, .y({design.name}_y));\n"
        for i, design in enumerate(designs)
    )
    macros = macro_definitions("".join(design.tree.text for design in designs))
    ours = "NOBODY" if has_four_states else "__slang__"  # We then read what the references read.
    macros = macros.replace("__slang__", ours)
    (folder / "top.sv").write_text(f"{macros}module top({PORTS}{outputs});\n{instances}endmodule\n")
    for design in designs:
        (folder / f"{design.name}.sv").write_text(design.source.replace("__slang__", ours))
        for name, text in design.images:
            (folder / name.replace("DESIGN", design.name)).write_text(text)
    return ["top.sv", *(f"{design.name}.sv" for design in designs), "--top", "top"]


def letters(number: int) -> str:
    """Names that differ only in their digits would be taken for an array."""
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


def traces_in(rows: str) -> dict[str, Trace]:
    header, *lines = (line.split(",") for line in rows.splitlines())
    if header[0] != "lane":
        header, lines = ["lane", *header], [["0", *line] for line in lines]
    return {
        name.removesuffix("_y"): {(int(line[0]), int(line[1])): line[column] for line in lines}
        for column, name in enumerate(header[2:], 2)
    }


@dataclass
class Bench:
    verilane: Path
    scratch: Path  # Also holds the cache, unless VERILANE_CACHE names one.
    has_four_states: bool = False
    folders: dict[tuple[Design, ...], Path] = field(default_factory=dict)

    def command(self, folder: Path, *arguments: str) -> str:
        environment = {"VERILANE_CACHE": f"{self.scratch}/cache"} | dict(os.environ)
        words = [str(self.verilane), *arguments]
        if "verilator" in arguments:
            environment["FUZZED_VERILATOR"] = environment.get("VERILANE_VERILATOR") or installed_verilator()
            environment["VERILANE_VERILATOR"] = str(Path(__file__).resolve().with_name("plain-verilator"))
            environment["VERILANE_CXX"] = str(Path(__file__).resolve().with_name("quick-c++"))
        try:
            done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, timeout=600)
        except subprocess.TimeoutExpired as error:
            raise RunError("error: it ran for ten minutes") from error
        if done.returncode != 0:
            said = (done.stdout + done.stderr).decode(errors="replace")
            raise RunError(said or f"error: status {done.returncode}")
        return done.stdout.decode()

    def prepare(self, designs: Sequence[Design], stimulus: Stimulus) -> tuple[Path, list[str]]:
        """The same designs get the same folder, and so are elaborated once."""
        if tuple(designs) not in self.folders:
            self.folders[tuple(designs)] = Path(tempfile.mkdtemp(dir=self.scratch))
        folder = self.folders[tuple(designs)]
        options = write_sources(folder, designs, self.has_four_states) + stimulus(folder)
        return folder, options + (add_unknowns(folder, options) if self.has_four_states else [])

    def run(self, simulator: str, designs: Sequence[Design], stimulus: Stimulus) -> dict[str, Trace | str]:
        """Each design's trace, or the error that it causes. One design's error does not hide the others."""
        if not designs:
            return {}
        folder, options = self.prepare(designs, stimulus)
        options += ["--lane", "0"] * (simulator == "icarus")  # It starts afresh for each lane.
        try:
            if simulator == EVENTS:
                write_bench(folder, designs, options)
                sources = options[: options.index("--top")]
                return dict(traces_in(self.command(folder, "sim", *sources, "bench.sv", "--top", "bench")))
            self.command(folder, "run", *options, *backend_options(simulator), "--out", "rows.csv")
            return dict(traces_in((folder / "rows.csv").read_text()))
        except RunError as error:
            complaints = re.findall(r".*(?:error:|%Error|sorry: (?!co)|assert:).*", str(error)) or [
                str(error)
            ]
        blamed = {
            d.name: lines[0] for d in designs if (lines := [c for c in complaints if f"{d.name}.sv:" in c])
        }
        if len(designs) == 1:
            return {designs[0].name: complaints[-1]} | blamed
        others = [design for design in designs if design.name not in blamed]
        middle = 0 if blamed else len(others) // 2
        return (
            self.run(simulator, others[:middle], stimulus)
            | self.run(simulator, others[middle:], stimulus)
            | blamed
        )

    def time_passes(self, design: Design, stimulus: Stimulus) -> set[str]:
        """Which time passes the long segment's kernel got, as `explain` says."""
        folder, options = self.prepare([design], stimulus)
        text = self.command(folder, "explain", *options, *backend_options("avx2:array"))
        kernel = re.split(r"(?im)^kernel", text)[1]
        return {name for name in TIME_PASSES if re.search(rf"\n +{name} +(?!declined)\S", kernel)}
