"""A user's program on the Python package: every public name. It runs in the folder above this one."""

from pathlib import Path

import numpy as np
import verilane


def show(name, array):
    print(name, array.dtype, array.shape, array.tolist())


def refused(call):
    try:
        call()
        print("accepted")
    except verilane.InputError as error:
        said = error.diagnostic
        texts = (said.where, said.message, said.detail, said.help, said.text)
        print(
            said.name,
            isinstance(error, ValueError),
            isinstance(error, verilane.Error),
            isinstance(said, verilane.Diagnostic),
            all(isinstance(text, str) for text in texts),
        )


built = verilane.compile(
    Path("designs/station.sv"),
    top="station",
    parameters={"STEP": 3},
    defines={"UNUSED": "1"},
    include_dirs=["designs/include"],
    library_dirs=["designs/library"],
    arguments=["-DSPARE"],
)
built.save("again.vlane")
design = verilane.compile(["again.vlane"])
print(
    design.top,
    list(design.inputs),
    list(design.outputs),
    sorted(design.memories),
    isinstance(design.warnings, list),
)
level, rom = design.outputs["level"], design.memories["rom"]
print(
    level.name,
    level.width,
    level.is_signed,
    design.signals["mixed"].width,
    rom.name,
    rom.width,
    rom.depth,
    rom.first_index,
)
print(
    isinstance(design, verilane.CompiledDesign),
    isinstance(level, verilane.SignalInfo),
    isinstance(rom, verilane.MemoryInfo),
    isinstance(verilane.__version__, str),
    issubclass(verilane.ToolError, RuntimeError),
    issubclass(verilane.DesignWarning, UserWarning),
)

CLOCKS = ["clk", "slow:3"]
sim = verilane.Simulator(
    design,
    3,
    backend="portable",
    clocks=CLOCKS,
    sample="after-edge",
    watch="mixed",
    keep="all",
    seed=7,
    init="zero",
    threads=1,
    device=0,
    kernels="batch",
)
sim.load_memory("bank.ram", "stored/ram.hex")
sim.set_memory("bank.ram", np.arange(1, 7).reshape(3, 2), first=1)
sim.set("trim", -3)
sim.set("d", [1, 2, 0xFF])
sim.set("count", 5)
sim.set("trail", [2 << 64 | 1, 4 << 64 | 3, 6 << 64 | 5])
show("mixed", sim.get("mixed"))
sim.step()
sim.step(cycles=2)
show("level", sim.get("level"))
print([hex(value) for value in verilane.to_ints(sim.get("trail"))], sim.lanes, sim.backend, sim.cycle)
show("ram", sim.get_memory("bank.ram", first=0, count=4))
for failure in sim.failures():
    print(
        isinstance(failure, verilane.Failure),
        failure.name,
        failure.where,
        failure.is_assumption,
        failure.lanes.tolist(),
    )

booted = sim.snapshot()
sim.snapshot(lane=1).save("one.snapshot")
trace = sim.run(4, inputs={"address": np.arange(4)}, random="d", record=["word", "count"], until="count==12")
show("word", trace["word"])
show("count", trace.signals["count"])
print(isinstance(trace, verilane.Trace), trace.stopped_after.tolist())
sim.restore(booted)
print(sim.run_until("done", most_cycles=25).tolist())
sim.broadcast(2)
show("count", sim.get("count"))
refused(lambda: sim.set("d", 256))
refused(lambda: sim.set("d", np.zeros(3)))
refused(lambda: verilane.compile("designs/timer.v", top="absent"))

stored = verilane.Snapshot.load("stored/lanes.snapshot")
sim = verilane.Simulator(verilane.compile("stored/station.vlane"), lanes=stored.lanes, clocks=CLOCKS, seed=7)
sim.restore(stored)
print(stored.cycle)
show("word", sim.run(4, random=["address", "d"], record="word")["word"])
