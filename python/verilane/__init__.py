"""Simulates Verilog in thousands of lanes at once, on NumPy arrays."""

from verilane._native import Snapshot
from verilane._native import version as __version__
from verilane.bench import FailureGroup, SimResult, Status, sim
from verilane.design import CompiledDesign, MemoryInfo, SignalInfo, compile
from verilane.errors import DesignWarning, Diagnostic, Error, InputError, ToolError
from verilane.simulator import Failure, Simulator, Trace
from verilane.values import to_ints

__all__ = [
    "CompiledDesign",
    "DesignWarning",
    "Diagnostic",
    "Error",
    "Failure",
    "FailureGroup",
    "InputError",
    "MemoryInfo",
    "SignalInfo",
    "SimResult",
    "Simulator",
    "Snapshot",
    "Status",
    "ToolError",
    "Trace",
    "__version__",
    "compile",
    "sim",
    "to_ints",
]
