"""Runs a bundle of designs on each simulator, and keeps count of what was really compared."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from .compare import compare
from .design import Design
from .families import Family
from .simulators import EVENTS, REFERENCES, TIME_PASSES, Bench, Stimulus, Trace
from .stimulus import write_mixed, write_stream

LONG_CYCLES = 20_000  # Enough for several time chunks, and too many for Icarus.
OUTCOMES = ("agree", "outvoted", "differ", "refused")
BOTH = "both references"

Tally = Counter[tuple[str, str]]  # By simulator and column, or by time pass and what it did.


def stimulus_for(family: Family, seed: int, simulator: str) -> Stimulus:
    """It depends on the bundle that the seed falls in, and not on which of its designs run."""
    bundle = seed // family.bundle
    if not family.is_stream:
        return partial(write_mixed, seed=bundle)
    if simulator in REFERENCES:
        return partial(write_stream, seed=bundle)
    return partial(write_stream, seed=bundle, cycles=LONG_CYCLES)


@dataclass
class Trial:
    bench: Bench
    tally: Tally = field(default_factory=Counter)

    def check(self, designs: Sequence[Design], stimulus: Stimulus, simulators: Sequence[str]) -> None:
        ours: dict[str, Trace] = {}
        for name, result in self.bench.run("interp", designs, stimulus).items():
            if isinstance(result, str):
                self.report(name, "interp", "refused", result)
            else:
                ours[name] = result
        designs = [design for design in designs if design.name in ours]
        agreeing: defaultdict[str, set[str]] = defaultdict(set)
        differences = []
        for simulator in simulators:
            results = self.bench.run(simulator, designs, stimulus)
            for design in designs:
                if isinstance(result := results[design.name], str):
                    self.report(design.name, simulator, "refused", result)
                elif (
                    found := compare(design, ours[design.name], result, self.bench.has_four_states)
                ).difference:
                    differences.append((design.name, simulator, found.difference))
                else:
                    counts = {"agree": 1, "bits": found.compared, "x bits": found.skipped}
                    self.tally.update({(simulator, column): count for column, count in counts.items()})
                    agreeing[design.name].add(simulator)
        for name, simulator, difference in differences:
            is_outvoted = simulator in REFERENCES and not agreeing[name].isdisjoint(REFERENCES)
            self.report(name, simulator, "outvoted" if is_outvoted else "differ", difference)
        self.tally[BOTH, "agree"] += sum(names >= {*REFERENCES} for names in agreeing.values())

    def report(self, design: str, simulator: str, outcome: str, detail: str) -> None:
        self.tally[simulator, outcome] += 1
        print(f"{design} on {simulator}: {outcome}: {detail}", flush=True)


def run_bundle(bench: Bench, simulators: Sequence[str], family: Family, seeds: Sequence[int]) -> Tally:
    trial, designs = Trial(bench), [family.design(seed) for seed in seeds]
    references = [name for name in simulators if name in family.references]
    kernels = [name for name in simulators if name not in REFERENCES]
    if family.is_stream:  # Its rows are random ones, long after the file's.
        kernels = [name for name in kernels if name != EVENTS]
    if together := references if family.is_stream else references + kernels:
        trial.check(designs, stimulus_for(family, seeds[0], together[0]), together)
    for design in designs if family.is_stream and kernels else []:
        stimulus = stimulus_for(family, seeds[0], kernels[0])
        trial.check([design], stimulus, kernels)
        made = bench.time_passes(design, stimulus)
        trial.tally.update((name, "applied" if name in made else "declined") for name in TIME_PASSES)
    return trial.tally


def has_passed(tally: Tally) -> bool:
    """Nothing went wrong, and x bits did not hollow out the comparison."""
    total = Counter[str]()
    for (_, column), count in tally.items():
        total[column] += count
    return not any(total[outcome] for outcome in OUTCOMES[1:]) and total["bits"] > 100 * total["x bits"]


def summary(tally: Tally) -> str:
    def table(names: Sequence[str], columns: Sequence[str]) -> list[str]:
        rows = [("", *columns), *((name, *(tally[name, column] for column in columns)) for name in names)]
        return [f"{row[0]:16}" + "".join(f"{cell:>12}" for cell in row[1:]) for row in rows] if names else []

    names = sorted({name for name, _ in +tally})
    simulators = table([name for name in names if name not in TIME_PASSES], (*OUTCOMES, "bits", "x bits"))
    return "\n".join(simulators + table([n for n in names if n in TIME_PASSES], ("applied", "declined")))
