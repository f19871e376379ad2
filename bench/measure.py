"""The step that needs only verilane and a C++ compiler: builds, checks and times one prepared design."""

import csv
import json
import random
import struct
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from commands import BenchError, Finished, run
from designs import DESIGNS, Design
from rivals import Rival

CPU_BACKENDS = ["portable", "avx2", "avx512"]  # Slowest first.
CHECKED_LANES = 515
CHECKED_CYCLES = 1500
FEW_LANES_CYCLES = 300_000
ARRAY_TAIL = 64  # The cycles that a timed run of an array records; any other records its last one.


@dataclass(frozen=True)
class Settings:
    verilane: Path
    folder: Path
    backends: list[str]
    cycles: int
    cpu_lanes: int
    gpu_lanes: int
    repeats: int


@dataclass
class Figures:
    """One design's results. Rates are lane-cycles a second; those of CPUs are on one thread."""

    name: str
    rates: dict[str, float] = field(default_factory=dict)
    compute_rates: dict[str, float] = field(default_factory=dict)
    small_job_rates: dict[str, float] = field(default_factory=dict)
    translation_cpu_seconds: dict[str, float] = field(default_factory=dict)
    build_cpu_seconds: dict[str, float] = field(default_factory=dict)
    build_wall_seconds: dict[str, float] = field(default_factory=dict)
    two_thread_gain: float | None = None
    overtakes_at_lanes: int | None = None


@dataclass(frozen=True)
class Result:
    rows: list[str]
    rate: float
    compute_rate: float
    process: Finished


def require_same(what: str, found: list[str], expected: list[str]) -> None:
    if not expected or len(found) != len(expected):
        raise BenchError(f"{what}: {len(found)} rows against {len(expected)}")
    for ours, theirs in zip(found, expected, strict=True):
        if ours != theirs:
            raise BenchError(f"{what}: {ours} against {theirs}")


class Measurement:
    def __init__(self, design: Design, settings: Settings, scratch: Path) -> None:
        self.design = design
        self.settings = settings
        self.folder = settings.folder / design.name
        self.scratch = scratch / design.name
        self.scratch.mkdir()
        translation = json.loads((self.folder / "translation_seconds.json").read_text())
        self.figures = Figures(design.name, translation_cpu_seconds=translation)
        self.rivals = {
            name: Rival(self.folder / name, self.scratch / name, design.reset_cycles)
            for name in ("verilator", "cxxrtl")
            if name in translation
        }
        self.best_cpu = max(
            (name for name in settings.backends if name in CPU_BACKENDS), key=CPU_BACKENDS.index
        )
        self.tail = ARRAY_TAIL if design.array_cycles else 1
        # One stimulus comes from memory, as it does for the rivals. Batch lanes make theirs as they run.
        self.array_entropy = random.Random(1).randbytes(4 * design.array_cycles)

    def verilane(self, *arguments: object) -> Finished:
        return run(
            [self.settings.verilane, *arguments], environment={"VERILANE_CACHE": str(self.scratch / "cache")}
        )

    def simulate(
        self, backend: str, lanes: int, cycles: int, recorded: int = 0, threads: int = 1, form: str = "auto"
    ) -> Result:
        """Records the last `recorded` cycles, or by default the tail."""
        design = self.design
        rows, report, stimulus = (self.scratch / f"{backend}.{kind}" for kind in ("csv", "json", "npy"))
        options = [
            "--backend",
            backend,
            "--cycles",
            cycles,
            "--record-from",
            cycles - (recorded or self.tail),
        ]
        options += ["--reset", f"reset=1:{design.reset_cycles}", "--out", rows, "--report", report]
        options += ["--kernels", form, *(["--threads", threads] if threads else [])]
        if design.array_cycles:
            header = f"{{'descr': '<u4', 'fortran_order': False, 'shape': ({cycles},)}}".ljust(117) + "\n"
            stimulus.write_bytes(b"\x93NUMPY\1\0\x76\0" + header.encode() + self.array_entropy[: 4 * cycles])
            options += ["--stimulus", f"entropy={stimulus}"]
        else:
            options += ["--random", "--lanes", lanes]
        if design.image:
            options += ["--load", f"{design.image['memory']}={DESIGNS / design.image['file']}"]
        process = self.verilane("run", self.folder / "design.vlane", *options)
        seconds = json.loads(report.read_text())["seconds"]
        prefix = "0," if lanes == 1 else ""
        lines = [prefix + line for line in rows.read_text().splitlines()[1:]]
        return Result(
            lines, lanes * cycles / seconds["pipeline"], lanes * cycles / seconds["compute"], process
        )

    def entropy(self, lane: int, cycles: int) -> bytes:
        if self.design.array_cycles:
            return self.array_entropy[: 4 * cycles]
        options = ["--backend", "interp", "--random", "--lane", lane, "--cycles", cycles, "--record-from", 0]
        rows = self.verilane("run", self.settings.folder / "entropy.vlane", *options).output.splitlines()[1:]
        return struct.pack(f"<{cycles}I", *(int(row.split(",")[2], 16) for row in rows))

    def check_against_rivals(self, backend: str, rows: list[str], lanes: int, cycles: int) -> None:
        recorded = len(rows) // lanes
        for lane in sorted({0, lanes * 2 // 3, lanes - 1}):
            ours = [row.partition(",")[2] for row in rows[lane * recorded : (lane + 1) * recorded]]
            entropy = self.entropy(lane, cycles)
            for name, rival in self.rivals.items():
                theirs, _ = rival.simulate(entropy, cycles - recorded)
                require_same(f"{self.design.name}, lane {lane}, {backend} against {name}", ours, theirs)

    def job(self, backend: str) -> tuple[int, int]:
        """The lanes and cycles of a timed run."""
        if self.design.array_cycles:
            return 1, CHECKED_CYCLES if backend == "interp" else self.design.array_cycles
        lanes = {"interp": 1, "cuda": self.settings.gpu_lanes}.get(backend, self.settings.cpu_lanes)
        return lanes, self.settings.cycles

    def build_rival(self, name: str, pool: ThreadPoolExecutor) -> None:
        self.figures.build_cpu_seconds[name] = self.rivals[name].build(pool)

    def build_kernels(self, backend: str) -> None:
        """A short run with a cold cache, less the same with a warm one."""
        lanes = self.job(backend)[0]
        cold, warm = (self.simulate(backend, lanes, CHECKED_CYCLES, threads=0).process for _ in range(2))
        self.figures.build_cpu_seconds[backend] = cold.cpu_seconds - warm.cpu_seconds
        self.figures.build_wall_seconds[backend] = cold.wall_seconds - warm.wall_seconds

    def check(self) -> None:
        """Every cycle of sampled lanes against the rivals, and of all lanes among our back ends."""
        lanes = 1 if self.design.array_cycles else CHECKED_LANES
        expected = self.simulate(self.best_cpu, lanes, CHECKED_CYCLES, CHECKED_CYCLES).rows
        self.check_against_rivals(self.best_cpu, expected, lanes, CHECKED_CYCLES)
        for backend in self.settings.backends:
            if backend != self.best_cpu:
                count = 1 if backend == "interp" else lanes
                rows = self.simulate(backend, count, CHECKED_CYCLES, CHECKED_CYCLES).rows
                what = f"{self.design.name}, {backend} against {self.best_cpu}"
                require_same(what, rows, expected[: count * CHECKED_CYCLES])
            if self.design.vectors:
                self.check_vectors(backend)

    def check_vectors(self, backend: str) -> None:
        vectors = self.design.vectors
        options = ["--backend", backend, "--stimulus", DESIGNS / vectors["stimulus"]]
        rows = self.verilane("run", self.folder / "core.vlane", *options).output.splitlines()
        by_cycle = {row["cycle"]: row for row in csv.DictReader(rows)}
        header, *expected = (DESIGNS / vectors["expected"]).read_text().splitlines()
        found = [
            ",".join(by_cycle[row.partition(",")[0]][name] for name in header.split(",")) for row in expected
        ]
        require_same(f"{self.design.name}, {backend} against the standard's vectors", found, expected)

    def best_of(self, backend: str, lanes: int, cycles: int, threads: int = 1, form: str = "auto") -> Result:
        repeats = 1 if backend == "interp" else self.settings.repeats
        results = (self.simulate(backend, lanes, cycles, threads=threads, form=form) for _ in range(repeats))
        return max(results, key=lambda result: result.rate)

    def time(self) -> None:
        figures = self.figures
        for name, rival in self.rivals.items():
            figures.rates[name] = rival.rate(self.settings.repeats)
        for backend in self.settings.backends:
            lanes, cycles = self.job(backend)
            result = self.best_of(backend, lanes, cycles)
            figures.rates[backend], figures.compute_rates[backend] = result.rate, result.compute_rate
            expected = self.simulate(self.best_cpu, lanes, cycles, threads=0).rows
            require_same(f"{self.design.name}, {backend} against all threads", result.rows, expected)
            if self.design.array_cycles:  # A rival would take minutes over the timed run.
                cycles = CHECKED_CYCLES
                result = self.simulate(backend, lanes, cycles)
            self.check_against_rivals(backend, result.rows, lanes, cycles)
        if not self.design.array_cycles:
            self.time_small_jobs()
            self.time_scaling()

    def time_small_jobs(self) -> None:
        rates = self.figures.small_job_rates
        # For so short a job, `auto` would take whichever kernel is in the cache.
        one = self.best_of(self.best_cpu, 1, FEW_LANES_CYCLES, form="scalar")
        sixteen = self.best_of(self.best_cpu, 16, FEW_LANES_CYCLES, form="words")
        require_same(f"{self.design.name}, one lane against 16", one.rows, sixteen.rows[:1])
        rates["1 lane"], rates["16 lanes"] = one.rate, sixteen.rate
        if "cuda" in self.settings.backends:
            lanes, cycles = self.job(self.best_cpu)
            result = self.best_of("cuda", lanes, cycles)
            expected = self.simulate(self.best_cpu, lanes, cycles, threads=0).rows
            require_same(f"{self.design.name}, {lanes} lanes on cuda", result.rows, expected)
            rates[f"cuda, {lanes} lanes"] = result.rate

    def time_scaling(self) -> None:
        figures = self.figures
        lanes, cycles = self.job(self.best_cpu)
        figures.two_thread_gain = (
            self.best_of(self.best_cpu, lanes, cycles, 2).rate / figures.rates[self.best_cpu]
        )
        lanes = 512
        while lanes > 0 and self.best_of(self.best_cpu, lanes, cycles).rate > figures.rates["verilator"]:
            figures.overtakes_at_lanes = lanes
            lanes //= 2
