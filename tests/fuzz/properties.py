"""Random temporal properties, against the formal semantics of IEEE 1800, Annex F.

The command: python3 -m tests.fuzz.properties, from the repository's root. The evaluator follows the annex's
clauses over whole words, and shares nothing with the compiler's automata.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .dice import Dice

TICKS = 14
PADDING = 24  # Letters that stand for an endless tail: more than any sequence here needs.
PROPERTIES_IN_BENCH = 20
TOP, BOTTOM = "TOP", "BOTTOM"  # The letters that satisfy every expression, and none.

Word = tuple[str, ...]  # A letter holds the names of the signals that are 1.


@dataclass(frozen=True)
class Sequence:
    text: str
    ends: Callable[[Word, int], frozenset[int]]  # Just past each match that begins there.


@dataclass(frozen=True)
class Property:
    text: str
    holds: Callable[[Word], bool]


def sequence(text: str, ends: Callable[[Word, int], set[int]]) -> Sequence:
    return Sequence(f"({text})", cache(lambda word, at: frozenset(ends(word, at))))


def prop(text: str, holds: Callable[[Word], bool]) -> Property:
    # No property here fails on the top letter alone, or holds on the bottom one.
    return Property(f"({text})", cache(lambda w: w[0] == TOP if w[0] in (TOP, BOTTOM) else holds(w)))


def dual(word: Word) -> Word:
    return tuple({TOP: BOTTOM, BOTTOM: TOP}.get(letter, letter) for letter in word)


def boolean(name: str, level: bool = True) -> Sequence:
    def is_true(letter: str) -> bool:
        return letter == TOP or (letter != BOTTOM and (name == "1" or name in letter) == level)

    text = name if level else f"!{name}"
    return sequence(text, lambda word, at: {at + 1} if at < len(word) and is_true(word[at]) else set())


def concat(a: Sequence, b: Sequence) -> Sequence:
    return sequence("", lambda word, at: {end for middle in a.ends(word, at) for end in b.ends(word, middle)})


def repeat(a: Sequence, low: int, high: int | None) -> Sequence:
    def ends(word: Word, at: int) -> set[int]:
        found, reached = set[int](), {at}
        for count in range((len(word) + low if high is None else high) + 1):
            found |= reached if count >= low else set()
            reached = {end for middle in reached for end in a.ends(word, middle)}
            if count >= low and reached <= found:
                break
        return found

    return sequence("", ends)


def spelled(text: str, meaning: Sequence) -> Sequence:
    return Sequence(f"({text})", meaning.ends)


def delay(a: Sequence, low: int, high: int | None, b: Sequence) -> Sequence:
    later = concat(a, concat(repeat(boolean("1"), max(low, 1) - 1, high and high - 1), b))

    def ends(word: Word, at: int) -> set[int]:
        fused = {end for m in a.ends(word, at) if m > at for end in b.ends(word, m - 1) if end >= m}
        return (fused if low == 0 else set()) | (set() if high == 0 else set(later.ends(word, at)))

    return sequence(f"{a.text} ##[{low}:{'$' if high is None else high}] {b.text}", ends)


def has_match(a: Sequence, word: Word) -> bool:
    return any(end > 0 for end in a.ends(word, 0))


def negation(p: Property) -> Property:
    return prop(f"not {p.text}", lambda word: not p.holds(dual(word)))


def implication(a: Sequence, p: Property) -> Property:
    def holds(word: Word) -> bool:
        return all(p.holds(word[end - 1 :]) for end in a.ends(dual(word), 0) if end > 0)

    return prop(f"{a.text} |-> {p.text}", holds)


class Writer:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice

    def bounds(self) -> tuple[int, int | None]:
        low = self.dice.pick(0, 1, 1, 2)
        return low, self.dice.pick(low, low, low + 1, low + 2, None)

    def repetition(self, depth: int) -> Sequence:
        (low, high), name = self.bounds(), self.dice.pick(*"abc")
        bounds, mark = f"{low}:{'$' if high is None else high}]", self.dice.pick("[*", "[*", "[->", "[=")
        if mark == "[*":
            a = self.sequence(depth - 1)
            return spelled(f"{a.text} [*{bounds}", repeat(a, low, high))
        gap = repeat(boolean(name, False), 0, None)
        reached = repeat(concat(gap, boolean(name)), low, high)
        return spelled(f"{name} {mark}{bounds}", reached if mark == "[->" else concat(reached, gap))

    def any_sequence(self, depth: int) -> Sequence:
        dice = self.dice
        signal = boolean(dice.pick(*"abc"), dice.chance(0.7))
        if depth <= 0:
            return signal
        a, b = self.sequence(depth - 1), self.sequence(depth - 1)

        def both(operator: str, ends: Callable[[frozenset[int], frozenset[int]], set[int]]) -> Sequence:
            return sequence(f"{a.text} {operator} {b.text}", lambda w, at: ends(a.ends(w, at), b.ends(w, at)))

        def within(word: Word, at: int) -> set[int]:
            inner = [end for start in range(at, len(word) + 1) for end in a.ends(word, start)]
            return {end for end in b.ends(word, at) if inner and min(inner) <= end}

        def throughout(word: Word, at: int) -> set[int]:
            return {end for end in b.ends(word, at) if all(signal.ends(word, i) for i in range(at, end))}

        return dice.call(
            (2, lambda: signal),
            (5, lambda: delay(a, *self.bounds(), b)),
            (3, lambda: self.repetition(depth)),
            (1, lambda: both("or", lambda x, y: set(x | y))),
            (1, lambda: both("and", lambda x, y: {max(i, j) for i in x for j in y})),
            (1, lambda: both("intersect", lambda x, y: set(x & y))),
            (1, lambda: sequence(f"{a.text} within {b.text}", within)),
            (1, lambda: sequence(f"{signal.text} throughout {b.text}", throughout)),
            (1, lambda: sequence(f"first_match({a.text})", lambda w, at: set(sorted(a.ends(w, at))[:1]))),
        )

    def sequence(self, depth: int, may_be_empty: bool = True) -> Sequence:
        """The standard forbids one that cannot match, and in some places one that matches no ticks."""
        while True:
            a = self.any_sequence(depth)
            ends = a.ends((TOP,) * PADDING, 0)
            if any(0 < end < PADDING // 2 for end in ends) and (may_be_empty or 0 not in ends):
                return a

    def matching(self) -> Property:
        a = self.sequence(self.dice.pick(0, 1, 2), False)
        if self.dice.chance(0.3):
            return prop(f"strong({a.text})", lambda word: has_match(a, word))

        def is_possible(word: Word) -> bool:
            last = word.index(BOTTOM) + 1 if BOTTOM in word else len(word)
            return has_match(a, word[:last] + (TOP,) * PADDING) and (BOTTOM not in word or has_match(a, word))

        return prop(a.text, is_possible)

    def over_ticks(self, p: Property) -> Property:
        (low, high), is_strong = self.bounds(), self.dice.chance(0.5)
        is_always = self.dice.chance(0.5)
        high = low + 1 if high is None and is_strong == is_always else high

        def holds(word: Word) -> bool:
            ticks = range(low, len(word) if high is None else high + 1)
            values = [p.holds(word[i:]) if i < len(word) else not is_strong for i in ticks]
            return all(values) if is_always else any(values)

        name = "s_" * is_strong + ("always" if is_always else "eventually")
        return prop(f"{name} [{low}:{'$' if high is None else high}] {p.text}", holds)

    def until(self, p: Property, q: Property) -> Property:
        is_strong, overlaps = self.dice.chance(0.5), self.dice.chance(0.5)

        def holds(word: Word) -> bool:
            for i in range(len(word)):
                if q.holds(word[i:]) and (not overlaps or p.holds(word[i:])):
                    return True
                if not p.holds(word[i:]):
                    return False
            return not is_strong

        return prop(f"{p.text} {'s_' * is_strong}until{'_with' * overlaps} {q.text}", holds)

    def property(self, depth: int) -> Property:
        dice = self.dice
        if depth <= 0:
            return self.matching()
        p, q = self.property(depth - 1), self.property(depth - 1)
        a, name = self.sequence(dice.pick(0, 1, 2), False), dice.pick(*"abc")
        later = concat(a, boolean("1"))
        return dice.call(
            (1, self.matching),
            (3, lambda: implication(a, p)),
            (3, lambda: prop(f"{a.text} |=> {p.text}", implication(later, p).holds)),
            (1, lambda: prop(f"{a.text} #-# {p.text}", negation(implication(a, negation(p))).holds)),
            (1, lambda: negation(p)),
            (1, lambda: prop(f"{p.text} and {q.text}", lambda w: p.holds(w) and q.holds(w))),
            (1, lambda: prop(f"{p.text} or {q.text}", lambda w: p.holds(w) or q.holds(w))),
            (1, lambda: prop(f"{p.text} implies {q.text}", lambda w: negation(p).holds(w) or q.holds(w))),
            (
                1,
                lambda: prop(
                    f"if ({name}) {p.text} else {q.text}", lambda w: (p if name in w[0] else q).holds(w)
                ),
            ),
            (2, lambda: self.over_ticks(p)),
            (2, lambda: self.until(p, q)),
        )


def outcomes(p: Property, word: Word) -> Counter[str]:
    """An attempt is decided at the first tick after which no letters could change its result."""
    found = Counter[str]()
    for start in range(len(word)):
        for end in range(start + 1, len(word) + 1):
            fails = not p.holds(word[start:end] + (TOP,) * PADDING)
            if fails or p.holds(word[start:end] + (BOTTOM,) * PADDING):
                found[f"{end - 1} {'fail' if fails else 'pass'}"] += 1
                break
        else:
            found[f"{TICKS} fail"] += not p.holds(word[start:])
    return +found


def bench(properties: list[Property], word: Word) -> str:
    rows = " ".join(
        f"{{a, b, c}} = 3'b{''.join(str(int(n in letter)) for n in 'abc')}; #10;" for letter in word
    )
    lines = [
        f'assert property (@(posedge clk) {p.text}) $display("{i}: %0d pass", $time / 10);'
        f' else $display("{i}: %0d fail", $time / 10);'
        for i, p in enumerate(properties)
    ]
    return "\n".join(
        (
            "module tb; bit clk, a, b, c; always #5 clk = !clk;",
            *lines,
            f"initial begin {rows} $finish; end endmodule",
        )
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.fuzz.properties")
    parser.add_argument("--verilane", type=Path, default="build/bin/verilane")
    parser.add_argument("--seeds", default="0:5", metavar="FIRST:COUNT")
    parser.add_argument("--on", default="interp", help="a back end")
    arguments = parser.parse_args()
    first, count = map(int, arguments.seeds.split(":"))
    tally = Counter[str]()
    for seed in range(first, first + count):
        dice = Dice(seed)
        word = tuple("".join(name for name in "abc" if dice.chance(0.6)) for _ in range(TICKS))
        properties = [Writer(dice).property(dice.pick(0, 1, 1, 2)) for _ in range(PROPERTIES_IN_BENCH)]
        with tempfile.TemporaryDirectory() as scratch:
            (source := Path(scratch) / "tb.sv").write_text(bench(properties, word))
            options = ["--backend", arguments.on, "--skip-unsupported-assertions"]
            done = subprocess.run(
                [arguments.verilane, "sim", source, *options], capture_output=True, text=True
            )
        if done.returncode != 0:
            print(f"seed {seed}: {done.stderr[:1000]}")
            tally["differ"] += 1
            continue
        for i, p in enumerate(properties):
            if f"tb.sv:{i + 2} is left out" in done.stderr:
                tally["too large"] += 1
                continue
            ours = Counter(
                line.split(": ")[1] for line in done.stdout.splitlines() if line.startswith(f"{i}: ")
            )
            wanted = outcomes(p, word)
            tally["agree" if ours == wanted else "differ"] += 1
            if ours != wanted:
                print(f"seed {seed}: {p.text} on {word}")
                print(f"  we lack {dict(wanted - ours)}, and add {dict(ours - wanted)}")
    print(dict(tally))
    return 0 if tally["differ"] == 0 and tally["agree"] > 10 * tally["too large"] else 1


if __name__ == "__main__":
    sys.exit(main())
