"""Checks randomize() against enumeration, on small random sets of constraints.

The bench tries every value with procedural code, and then draws. Each draw must be a solution, 0 must come
just when there is none, and the counts must pass a chi-squared test. Each set is drawn by its sampler, and
again by the solver alone.
"""

import argparse
import math
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

DRAWS = 3000
MOST_BITS = 10
MOST_DEVIATIONS = 5.0


@dataclass(frozen=True)
class Variable:
    name: str
    width: int
    offset: int
    is_signed: bool = False

    def value_in(self, point: int) -> int:
        value = point >> self.offset & (1 << self.width) - 1
        return value - (1 << self.width) if self.is_signed and value >> self.width - 1 else value


@dataclass(frozen=True)
class Rule:
    constraint: str
    test: str
    is_soft: bool = False


@dataclass(frozen=True)
class Weights:
    """What the rule at an index says of one variable: a table for each truth of its guard."""

    rule: int
    subject: Variable
    guard: Variable | None
    tables: tuple[dict[int, float], dict[int, float]]


SIZE = Variable("size", 2, 6)


class Case:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.dice = dice = random.Random(seed)
        self.shape = dice.choice(["[3]", "[3]", "[2:0]", "[]", "[]", "[$]"]) if dice.random() < 0.5 else ""
        self.is_sized = self.shape in ("[]", "[$]")
        self.cells = [Variable(f"list[{i}]", 2, 2 * i) for i in range(3 if self.shape else 0)]
        # Elements that wait for a size are uniform only while nothing ties them to other variables.
        self.elements = [] if self.is_sized else self.cells
        self.scalars: list[Variable] = []
        self.bits = 2 * len(self.cells) + 2 * self.is_sized
        for name in "abc":
            width = min(dice.choice([1, 1, 2, 2, 3, 4, 6, 7]), MOST_BITS + self.is_sized - self.bits)
            if width > 0:
                self.scalars.append(Variable(name, width, self.bits, dice.random() < 0.25))
                self.bits += width
        self.state = dice.randrange(12)
        self.weights: list[Weights] = []
        self.rules = [Rule("list.size() <= 3;", "cells >> 2 * size == 0")] * self.is_sized
        count = dice.choice([0, 0, 0, 1, 1, 2, 3])
        self.rules += [self.rule() for _ in range(dice.randint(1, 2 if count > 1 or self.shape else 4))]
        for _ in range(count):
            self.add_distribution()
        self.order = dice.sample(self.scalars, len(self.scalars)) if dice.random() < 0.3 else []

    def number(self, near: Variable) -> str:
        value = near.value_in(self.dice.getrandbits(MOST_BITS))
        sized = f"{near.width}'d{value % (1 << near.width)}"
        return self.dice.choice([str(value), str(value), sized, "state", str(value + 3)])

    def term(self, depth: int) -> str:
        one = self.dice.choice(self.scalars + self.elements)
        if depth == 0 or self.dice.random() < 0.3:
            return one.name if self.dice.random() < 0.75 else self.number(one)
        a, b = self.term(depth - 1), self.term(depth - 1)
        operator = self.dice.choice(["+", "+", "-", "*", "&", "|", "^", "<<", ">>", ">>>", "/", "%", "**"])
        shapes = [f"({a} {operator} {b})"] * 8 + [f"(~{a})", f"$countones({one.name})", f"$clog2({one.name})"]
        shapes += [f"({self.condition(0)} ? {a} : {b})", f"{one.name}[{a} & 3]", f"twice({a})", f"3'({a})"]
        return self.dice.choice(shapes + [f"list[{a} & 3]"] * bool(self.elements))

    def condition(self, depth: int) -> str:
        dice = self.dice
        one = dice.choice(self.scalars)
        relation = dice.choice(["<", "<=", ">", ">=", "==", "!="])
        ranges = ", ".join(
            dice.choice(
                [self.number(one), f"[{self.number(one)}:{self.number(one)}]", f"[{self.number(one)}:$]"]
            )
            for _ in range(dice.randint(1, 3))
        )
        simple = [f"{one.name} {relation} {self.number(one)}", f"{self.number(one)} {relation} {one.name}"]
        simple += [f"{one.name} inside {{{ranges}}}"] * 2 + [f"{one.name} inside {{known}}"]
        simple += [f"{one.name} % {dice.choice([2, 3, 4, 5, 'state'])} == {dice.randrange(2)}"]
        simple += [f"{one.name}[{dice.randrange(one.width)}:0] == {dice.randrange(2)}"]
        simple += [
            f"({one.name} & {dice.randrange(8)}) == 0",
            f"{one.name}[{dice.randrange(one.width)}] == 1",
        ]
        simple += [f"{one.name} {dice.choice('+-')} {dice.choice(self.scalars).name} == {self.number(one)}"]
        if depth == 0 or dice.random() < 0.4:
            return f"({dice.choice(simple)})"
        mixed = [
            f"{one.name} {relation} {self.term(depth)}",
            f"{self.term(depth)} {relation} {self.term(depth)}",
        ] * 2
        mixed += [f"{self.condition(depth - 1)} {join} {self.condition(depth - 1)}" for join in ["&&", "||"]]
        return f"({dice.choice(mixed)})"

    def for_each(self, test: str) -> str:
        tests = [f"i >= $size(list) || ({test})"] * 3
        return "all(" + ", ".join(re.sub(r"\bi\b", str(i), each) for i, each in enumerate(tests)) + ")"

    def array_rule(self) -> Rule:
        dice = self.dice
        limit = dice.choice([self.scalars[0].name] * (not self.is_sized) + ["2", "i + 1"])
        guard, each = dice.choice(
            [
                ("1", f"list[i] <= {limit}"),
                ("1", "i == 0 || list[i] >= list[i - 1]"),
                ("1", "list[i] != 1"),
                ("1", dice.choice(["list[i] == list[0] + i", "list[i] == list[2 - i]"])),
                ("i < 2", f"list[i] == list[i + 1] + 2'd{dice.randrange(2)}"),
                ("i > 0", dice.choice(["list[i] == list[i - 1] + 2'd1", "list[i] - list[i - 1] == 1"])),
            ]
        )
        total = f"list.sum() with (int'(item)) {dice.choice(['<', '==', '=='])} {dice.randrange(9)}"
        size = f"list.size() {dice.choice(['==', '>', '!='])} {dice.choice(['1', self.scalars[0].name])}"
        loop = Rule(f"foreach (list[i]) if ({guard}) {each};", self.for_each(f"!({guard}) || ({each})"))
        unique = self.for_each("(i < 1 || list[i] != list[0]) && (i < 2 || list[i] != list[1])")
        rules = [loop, loop, loop, Rule("unique {list};", unique), Rule(f"{total};", total)]
        return dice.choice(rules + [Rule(f"{size};", size), Rule(f"{total};", total)] * self.is_sized)

    def rule(self) -> Rule:
        dice = self.dice
        if self.shape and dice.random() < 0.7:
            return self.array_rule()
        guard, first, second = self.condition(0), self.condition(2), self.condition(1)
        return dice.choice(
            [
                Rule(f"{first};", first),
                Rule(f"{second};", second),
                Rule(f"soft {second};", second, is_soft=True),
                Rule(f"{guard} -> {second};", f"!{guard} || {second}"),
                Rule(f"if {guard} {first}; else {second};", f"{guard} ? {first} : {second}"),
            ]
        )

    def distribution(self, subject: Variable, name: str) -> tuple[Rule, dict[int, float]]:
        items, tests = [], ["0"]
        table: dict[int, float] = defaultdict(float)
        for _ in range(self.dice.randint(2, 4)):
            low, high = sorted(subject.value_in(self.dice.getrandbits(MOST_BITS + 1)) for _ in range(2))
            weight, is_shared = self.dice.choice([0, 1, 1, 2, 5, 12]), self.dice.random() < 0.5
            items.append(f"[{low}:{high}] {':/' if is_shared else ':='} {weight}")
            tests += [f"{name} inside {{[{low}:{high}]}}"] * (weight > 0)
            for value in range(low, high + 1):
                table[value] += weight / (high - low + 1 if is_shared else 1)
        return Rule(f"{name} dist {{{', '.join(items)}}};", f"({' || '.join(tests)})"), table

    def add_distribution(self) -> None:
        dice, index = self.dice, len(self.rules)
        if self.shape and dice.random() < 0.5:
            own, table = self.distribution(self.cells[0], "list[i]")
            cells = reversed(self.cells) if self.shape == "[2:0]" else self.cells
            self.weights += [Weights(index, cell, None, (table, table)) for cell in cells]
            self.rules.append(Rule(f"foreach (list[i]) {own.constraint}", self.for_each(own.test)))
            return
        position = dice.randrange(len(self.scalars))
        subject = self.scalars[position]
        guard = dice.choice(self.scalars[:position]) if position > 0 and dice.random() < 0.5 else None
        own, table = self.distribution(subject, subject.name)
        if guard is None:
            is_soft = dice.random() < 0.4
            self.weights.append(Weights(index, subject, None, (table, table)))
            self.rules.append(Rule("soft " * is_soft + own.constraint, own.test, is_soft))
            return
        other, otherwise = self.distribution(subject, subject.name)
        self.weights.append(Weights(index, subject, guard, (otherwise, table)))
        constraint = f"if ({guard.name}) {own.constraint} else {other.constraint}"
        self.rules.append(Rule(constraint, f"{guard.name} ? {own.test} : {other.test}"))

    def source(self) -> str:
        parts = [each.name for each in reversed(self.scalars)] + ["size"] * self.is_sized
        point = "{" + ", ".join(parts + ["cells"] * bool(self.shape)) + "}"
        unpack = "list = {}; repeat (size) list = {list, 2'd0};" * self.is_sized
        unpack += "foreach (list[j]) list[j] = cells[j];" * bool(self.shape)
        pack = "size = $size(list); cells = 0; foreach (list[j]) cells[j] = list[j];" * bool(self.shape)
        lines = [
            f"rand bit {'signed' * each.is_signed} [{each.width - 1}:0] {each.name};" for each in self.scalars
        ]
        lines += [f"rand bit [1:0] list{self.shape};"] * bool(self.shape)
        lines += [f"constraint c{i} {{ {rule.constraint} }}" for i, rule in enumerate(self.rules)]
        lines += [
            f"constraint o{a.name} {{ solve {a.name} before {b.name}; }}"
            for a, b in zip(self.order, self.order[1:], strict=False)
        ]
        tests = ", ".join(f"1'(({rule.test}) != 0)" for rule in self.rules)
        members = "\n  ".join(lines)
        return f"""class case_{self.seed} extends base;
  {members}
  task run();
    int counts[int];
    state = {self.state};
    for (int i = 0; i < {1 << self.bits}; i++) begin
      {point} = i;
      {unpack}
      $write("%b ", {{{tests}}});
    end
    for (int alone = 0; alone < 2; alone++) begin
      counts.delete();
      repeat ({DRAWS})
        if (alone ? randomize() with {{ disable soft spare; }} : randomize()) begin
          {pack}
          counts[int'({point})]++;
        end else if (counts[-1]++ == 2) break;
      $write("|");
      foreach (counts[i]) $write(" %0d:%0d", i, counts[i]);
    end
    $display;
  endtask
endclass
"""

    def chances(self, truths: list[str]) -> dict[int, float]:
        points = [
            i
            for i, bits in enumerate(truths)
            if all(bit == "1" or rule.is_soft for bit, rule in zip(bits, self.rules, strict=True))
        ]
        weights = self.weights
        for index in reversed(range(len(self.rules))):
            if kept := [i for i in points if truths[i][index] == "1"]:
                points = kept
            else:
                weights = [each for each in weights if each.rule != index]
        return self.spread(points, self.stages(weights), weights, 1.0)

    def stages(self, weights: list[Weights]) -> list[list[Variable]]:
        stages: list[list[Variable]] = []

        def add(variable: Variable) -> None:
            for each in self.rivals(weights, variable):
                if each.guard is not None:
                    add(each.guard)
            if [variable] not in stages:
                stages.append([variable])

        for variable in self.order[:-1]:
            add(variable)
        for each in sorted(weights, key=lambda each: (self.rules[each.rule].is_soft, each.guard is not None)):
            if each.subject in self.scalars + self.elements:
                add(each.subject)
        if self.is_sized:
            stages.append([*self.scalars, SIZE])
            stages += [[cell] for cell in self.cells if self.rivals(weights, cell)]
        return stages

    def rivals(self, weights: list[Weights], subject: Variable) -> list[Weights]:
        own = [each for each in weights if each.subject == subject]
        return sorted(own, key=lambda each: (self.rules[each.rule].is_soft, -each.rule))

    def spread(
        self, points: list[int], stages: list[list[Variable]], weights: list[Weights], chance: float
    ) -> dict[int, float]:
        if not stages:
            return {point: chance / len(points) for point in points}
        parts = defaultdict(list)
        for point in points:
            parts[tuple(each.value_in(point) for each in stages[0])].append(point)
        shares = dict.fromkeys(parts, 1.0)
        if len(stages[0]) == 1 and len(parts) > 1 and (rivals := self.rivals(weights, stages[0][0])):
            table = rivals[0].tables[rivals[0].guard is not None and rivals[0].guard.value_in(points[0]) != 0]
            shares = {values: table[values[0]] for values in parts}
        found: dict[int, float] = {}
        for values, part in parts.items():
            found |= self.spread(part, stages[1:], weights, chance * shares[values] / sum(shares.values()))
        return found


BASE = """class base;
  rand bit spare;
  bit [1:0] size;
  bit [2:0][1:0] cells;
  int state, known[$] = {1, 5, 1, 40, -2};
  function int twice(int number);
    return 2 * number;
  endfunction
  function bit all(bit a, b, c);
    return a && b && c;
  endfunction
endclass
"""


def deviations(counts: dict[int, int], chances: dict[int, float]) -> float:
    """Chi-squared as a normal deviate (Wilson and Hilferty, 1931), with neighbours pooled to 20 draws."""
    cells = [[0.0, 0.0]]
    for point in sorted(chances, key=lambda each: (chances[each], each)):
        if cells[-1][1] >= 20:
            cells.append([0.0, 0.0])
        cells[-1][0] += counts.get(point, 0)
        cells[-1][1] += chances[point] * DRAWS
    if len(cells) == 1:
        return 0.0
    spread = 2 / (9 * (len(cells) - 1))
    mean = sum((seen - due) ** 2 / due for seen, due in cells) / (len(cells) - 1)
    return float((mean ** (1 / 3) - 1 + spread) / math.sqrt(spread))


def fault(case: Case, line: str) -> str:
    truths, *runs = line.split("|")
    chances = case.chances(truths.split())
    # A function's arguments are drawn before its result counts.
    is_uniform = not any("twice(" in rule.constraint or "list[(" in rule.constraint for rule in case.rules)
    for method, run in zip(["the sampler", "the solver"], runs, strict=True):
        counts = {int(point): int(count) for point, count in (word.split(":") for word in run.split())}
        if wrong := set(counts) - set(chances or [-1]):
            return f"{method} gives {'0' if -1 in wrong else min(wrong)} with {len(chances)} solutions"
        if chances and is_uniform and (found := deviations(counts, chances)) > MOST_DEVIATIONS:
            return f"{method} is {found:.1f} deviations from its distribution"
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verilane", type=Path, default=Path("build/bin/verilane"))
    parser.add_argument("--seeds", default="0:20", metavar="FIRST:COUNT")
    parser.add_argument("--backend", default="interp")
    arguments = parser.parse_args()
    first, count = map(int, arguments.seeds.split(":"))
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for case in map(Case, range(first, first + count)):
            bench = Path(scratch, "tb.sv")
            start = f"module tb;\n  case_{case.seed} own = new;\n  initial own.run();\nendmodule\n"
            bench.write_text(BASE + case.source() + start)
            command = [arguments.verilane, "sim", bench, "--backend", arguments.backend]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if why := done.stderr if done.returncode != 0 else fault(case, done.stdout):
                print(f"seed {case.seed}: {why}\n{case.source().partition('  task')[0]}")
                failures += 1
    print(f"{count - failures} of {count} sets are right")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
