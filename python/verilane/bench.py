"""Test benches that make their own clocks and time, on many seeds."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from verilane import _native
from verilane.design import StrPath, as_list, design_words
from verilane.errors import DesignWarning


class Status(IntEnum):
    PASSED = 0
    FAILED = 1
    TIMED_OUT = 2


@dataclass(frozen=True)
class FailureGroup:
    """The lanes that failed, or timed out, for one reason at one place."""

    lanes: int
    reason: str
    where: str
    lane: int
    """The earliest of them, which the rest describes."""
    time: int
    test: str
    message: str


class SimResult:
    """Made by `sim`. `status` and `time` have an item a lane; a tick is 10 ** `precision` seconds."""

    def __init__(self, bench: _native.Bench, request: dict[str, Any]) -> None:
        self._bench = bench
        self._request = request
        outcome = bench.run(**request)
        self.status, self.time, self.precision, groups, self.backend, notes, self.text, self.errors = outcome
        self.groups = [FailureGroup(*group) for group in groups]
        for note in notes:
            warnings.warn(str(note), DesignWarning, stacklevel=3)

    @property
    def passed(self) -> bool:
        return not self.groups

    def replay(self, lane: int, *, vcd: StrPath = "") -> "SimResult":
        """Runs that lane alone. The result's `text` and `errors` are what it printed."""
        alone = {"lane": lane, "vcd": os.fspath(vcd), "logs": "", "keep_logs": False, "max_failures": None}
        if self.backend not in ("icarus", "verilator"):
            alone["backend"] = "auto"
        return SimResult(self._bench, self._request | alone)


def sim(
    files: StrPath | Sequence[StrPath] = (),
    *,
    seeds: int = 1,
    seed: int = 0,
    plusargs: Sequence[str] = (),
    top: str | None = None,
    parameters: Mapping[str, int | str] | None = None,
    defines: Mapping[str, int | str] | None = None,
    include_dirs: Sequence[StrPath] = (),
    library_dirs: Sequence[StrPath] = (),
    arguments: Sequence[str] = (),
    undefines: Sequence[str] = (),
    tests: StrPath = "",
    map: str = "",
    fail_text: Sequence[str] = (),
    pass_text: Sequence[str] = (),
    stop_passes: bool = False,
    timeout: str = "",
    lane_memory: str = "",
    max_failures: int | None = None,
    logs: StrPath = "",
    keep_logs: bool = False,
    init: str = "zero",
    four_state: bool = False,
    backend: str = "auto",
    kernels: str = "auto",
    threads: int = 0,
    device: int = 0,
) -> SimResult:
    """Runs a bench. The sources are named as for `compile`, and the rest as for the command `sim`."""
    words = design_words(files, top, parameters, defines, include_dirs, library_dirs, undefines, plusargs)
    bench = _native.Bench.open([*words, *arguments], init, four_state)
    for warning in bench.warnings():
        warnings.warn(str(warning), DesignWarning, stacklevel=2)
    request = {
        "seeds": seeds,
        "seed": seed,
        "lane": None,
        "tests": os.fspath(tests),
        "map": map,
        "fail_text": as_list(fail_text),
        "pass_text": as_list(pass_text),
        "stop_passes": stop_passes,
        "timeout": timeout,
        "lane_memory": lane_memory,
        "max_failures": max_failures,
        "logs": os.fspath(logs),
        "keep_logs": keep_logs,
        "vcd": "",
        "backend": backend,
        "kernels": kernels,
        "threads": threads,
        "device": device,
    }
    return SimResult(bench, request)
