"""Lanes of one design, stepped together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from verilane import _native
from verilane._native import Snapshot
from verilane.design import CompiledDesign, StrPath
from verilane.values import Unsigned, Values, to_array


@dataclass(frozen=True)
class Trace:
    signals: dict[str, Unsigned]
    """Shaped (lanes, cycles); 0 once a lane has stopped."""
    stopped_after: Unsigned
    """With `until`, the cycles that each lane ran, or 0 if it did not stop."""

    def __getitem__(self, name: str) -> Unsigned:
        return self.signals[name]


@dataclass(frozen=True)
class Failure:
    """An `assert` or `assume` of the design, and the lanes that have broken it."""

    name: str
    where: str
    is_assumption: bool
    lanes: Unsigned


class Simulator:
    """Options mean what the command's do, but `auto` is the widest back end that this CPU runs.

    `watch` names the internal signals that will be read; any other costs a compile at first.
    `keep="observed"` drops the state that no output, assertion or watch depends on, as the command does.
    Values of over 64 bits have a last axis of uint64, low word first. Calls release the GIL, and Ctrl-C
    ends a run between two cycles.
    """

    def __init__(
        self,
        design: CompiledDesign,
        lanes: int = 1,
        *,
        backend: Literal["auto", "interp", "portable", "avx2", "avx512", "cuda"] = "auto",
        clocks: str | Sequence[str] = (),
        sample: Literal["after-edge", "before-edge"] = "after-edge",
        watch: str | Sequence[str] = (),
        keep: Literal["all", "observed"] = "all",
        seed: int = 0,
        init: Literal["zero", "random"] = "zero",
        threads: int = 0,
        device: int = 0,
        kernels: Literal["auto", "array", "batch", "planes", "words", "scalar"] = "auto",
    ) -> None:
        self._native = _native.Simulator(
            design._native,
            lanes,
            backend,
            _names(clocks),
            sample,
            _names(watch),
            keep,
            seed,
            init,
            threads,
            device,
            kernels,
        )

    @property
    def lanes(self) -> int:
        return self._native.lanes()

    @property
    def backend(self) -> str:
        return self._native.backend()

    @property
    def cycle(self) -> int:
        """The cycles run so far."""
        return self._native.cycle()

    def set(self, name: str, values: Values) -> None:
        """Sets an input or a register to one value, or to one for each lane."""
        self._native.set(name, to_array(values, self._native.width(name), name))

    def get(self, name: str) -> Unsigned:
        """Any port or internal signal, for each lane, once the inputs have settled and with the clock low."""
        return self._native.get(name)

    def set_memory(self, name: str, words: Values, first: int = 0) -> None:
        """Takes (words,) or (lanes, words). Words count from 0."""
        self._native.set_memory(name, to_array(words, self._native.word_width(name), name), first)

    def get_memory(self, name: str, first: int = 0, count: int | None = None) -> Unsigned:
        """Gives (lanes, words); by default, to the memory's end."""
        return self._native.get_memory(name, first, count)

    def load_memory(self, name: str, file: StrPath) -> None:
        """A hex, binary or ELF image for all lanes, or a pattern that matches one for each."""
        self._native.load_memory(name, file)

    def step(self, cycles: int = 1) -> None:
        self._native.step(cycles)

    def run(
        self,
        cycles: int | None = None,
        *,
        inputs: Mapping[str, Values] | None = None,
        random: str | Sequence[str] = (),
        record: str | Sequence[str] = (),
        until: str = "",
    ) -> Trace:
        """Runs `cycles`, or as many as the `inputs` have: each is (cycles,) or (lanes, cycles).

        Those in `random` take what `--random` gives them. The other inputs keep their values, and all then
        keep their last. A lane stops after the first cycle in which `until` holds, for the rest of this run.
        """
        arrays = {
            name: to_array(rows, self._native.width(name), name) for name, rows in (inputs or {}).items()
        }
        return Trace(*self._native.run(cycles, arrays, _names(random), _names(record), until))

    def run_until(self, condition: str, most_cycles: int) -> Unsigned:
        """Returns the cycles that each lane ran before it stopped, or 0 if it did not."""
        return self._native.run_until(condition, most_cycles)

    def failures(self) -> list[Failure]:
        """Lanes run on after a failure. What they have broken is part of their state."""
        return [Failure(*row) for row in self._native.failures()]

    def snapshot(self, lane: int | None = None) -> Snapshot:
        """Of all lanes, or of one. A snapshot whose lanes agree fits any number of lanes."""
        return self._native.snapshot(lane)

    def restore(self, snapshot: Snapshot) -> None:
        self._native.restore(snapshot)

    def broadcast(self, lane: int) -> None:
        """Copies one lane's state to all."""
        self._native.broadcast(lane)


def _names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
