"""The kinds of design."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from ..design import Builder, Design
from ..dice import Dice
from . import arrays, clockings, logic, memories, procedures, streams


@dataclass(frozen=True)
class Family:
    name: str
    build: Callable[[Dice], Builder]
    bundle: int  # How many share one top module, and so one start of each tool.
    references: tuple[str, ...] = ("icarus", "verilator")
    is_stream: bool = False  # Runs long, and alone on the kernels: a neighbour would switch time passes off.

    def design(self, seed: int) -> Design:
        name = f"{self.name}_{seed}"
        return self.build(Dice(name)).finish(name)

    def bundles(self, seeds: range) -> list[list[int]]:
        return [list(group) for _, group in groupby(seeds, lambda seed: seed // self.bundle)]


FAMILIES = {
    family.name: family
    for family in (
        Family("expressions", logic.expressions, 50),
        Family("processes", logic.processes, 50),
        Family("systemverilog", logic.systemverilog, 50, ("verilator",)),
        Family("procedures", procedures.procedures, 50),
        Family("aggregates", procedures.aggregates, 50, ("verilator",)),
        Family("memories", memories.memories, 50),
        Family("clockings", clockings.clockings, 25),
        Family("arrays", arrays.arrays, 10),
        Family("streams", streams.streams, 10, is_stream=True),
    )
}
