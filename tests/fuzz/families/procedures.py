"""Designs of procedural code: every loop, tasks, functions with side effects, and structures.

Verilog leaves the order of an expression's operands open. So what a function changes is read by nothing else
in the statement that calls it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..design import Builder
from ..dice import Dice
from ..expressions import Scope
from ..places import Index
from ..statements import Process
from ..syntax import Node, expression, fixed, listed, statement
from ..variables import Range, Variable, odd_range, plain, vector
from .logic import start


@dataclass(frozen=True)
class Task:
    """It has an input, an output and an inout. These are the types of the last two."""

    name: str
    result: str
    both: str


@dataclass(frozen=True)
class Procedure(Process):
    """A process that also has the other loops, named blocks and calls."""

    name: Callable[[str], str] = str
    tasks: tuple[Task, ...] = ()
    counting: str = ""  # A function of one argument, with a side effect.
    wholes: tuple[Callable[[Scope], str], ...] = ()  # Each writes a statement on a whole aggregate.

    def any(self, depth: int) -> Node:
        dice, plain_statement = self.scope.dice, super().any
        may_loop = depth > 0 and len(self.scope.counters) < 2
        return dice.call(
            (6, lambda: plain_statement(depth)),
            (2 * may_loop, lambda: self.counted_loop(depth - 1)),
            (depth > 0, lambda: self.named_block(depth - 1)),
            (2 * (len(self.whole_targets) > 1 and bool(self.tasks)), self.task_call),
            (2 * bool(self.counting), lambda: self.side_effect(depth)),
            (2 * bool(self.wholes), lambda: statement(dice.choice(self.wholes)(self.scope))),
        )

    @property
    def whole_targets(self) -> list[Variable]:
        return [variable for variable in self.blocking if not variable.unpacked]

    def counted_loop(self, depth: int) -> Node:
        """It makes a few passes at most, but the data may end it sooner."""
        dice, name = self.scope.dice, "ij"[len(self.scope.counters)]
        passes = dice.randint(1, 4)
        scope = replace(self.scope, counters=(*self.scope.counters, Index(name, name, 1, passes)))
        exits = tuple(text for text in self.exits if text not in ("break;", "continue;"))
        more, step = f"{name} < {passes}", f"{name}++;"
        loop = dice.pick(
            f"while ({more} && @1) begin\n{step}\n@0\nend",
            f"do begin\n{step}\n@0\nend while ({more} && @1);",
            f"repeat (@1 ? {passes} : {passes - 1}) begin\n{step}\n@0\nend",
            f"forever begin\nif (!({more}) || @1) break;\n{step}\n@0\nend",
        )
        exits += ("break;", "continue;") * dice.chance(0.4)
        body = replace(self, scope=scope, exits=exits).several(depth, 2)
        return statement(
            f"begin\nint {name};\n{name} = 0;\n{loop}\nend", body, expression("(|@0)", self.scope.test())
        )

    def named_block(self, depth: int) -> Node:
        name = self.name("block")
        # Icarus ignores a `break` that leaves a named block.
        exits = (*(text for text in self.exits if text not in ("break;", "continue;")), f"disable {name};")
        return statement(f"begin : {name}\n@0\nend", replace(self, exits=exits).several(depth))

    def task_call(self) -> Node:
        dice, selector = self.scope.dice, self.scope.selector
        task = dice.choice(self.tasks)
        result, both = (
            selector.place(target, varies=0).text for target in dice.sample(self.whole_targets, 2)
        )
        # Verilator copies an output back wrongly unless it goes to a whole variable of its own type.
        return statement(
            f"begin\n`ifdef VERILATOR\n{task.result} first; {task.both} second; second = {both};\n"
            f"{task.name}(@0, first, second); {result} = first; {both} = second;\n"
            f"`else\n{task.name}(@0, {result}, {both});\n`endif\nend",
            self.scope.any(1),
        )

    def side_effect(self, depth: int) -> Node:
        scope, dice = self.scope, self.scope.dice
        target = dice.choice([v for v in self.blocking + self.deferred if not v.unpacked])
        assign = f"{target.name} {'=' if target in self.blocking else '<='}"
        call, other = (f"{self.counting}({scope.atom()})" for _ in range(2))
        inner = self.any(depth - 1) if depth > 0 else self.assignment()
        return dice.call(
            (3, lambda: statement(f"{assign} @0 {dice.pick('&&', '||')} {call};", scope.test())),
            (2, lambda: statement(f"{assign} @0 ? {call} : {dice.pick(other, scope.atom())};", scope.test())),
            (2, lambda: statement(f"if (^{call} {dice.pick('&&', '||')} ^{other}) @0", inner)),
            (1, lambda: statement(f"case (2'({call}))\n2'd0, 2'd2: @0\n2'd1: ;\nendcase", inner)),
            (1, lambda: statement(f"{assign} {self.counting}({call});")),
        )


def add_task(builder: Builder) -> Task:
    """Its ports differ in width and sign from what is passed to them."""
    dice, name = builder.dice, builder.name("task")
    given, result, both = (builder.vector("port") for _ in range(3))
    scope = replace(builder.scope, variables=(given,))
    exits = ("return;",) * dice.chance(0.5)
    inner = Procedure(scope.assigning(result, both), (result, both), exits=exits, name=builder.name)
    builder.add(
        f"task {dice.pick('automatic', '')} {name}(input {given.declaration}, output {result.declaration}, "
        f"inout {both.declaration});\n{result.name} = @0;\n@1\nendtask",
        scope.any(1),
        inner.several(1),
        declares=name,
    )
    return Task(name, result.type, both.type)


def add_counting(builder: Builder, tally: Variable) -> str:
    """A function that folds each argument into `tally`, so that the output shows the order of calls."""
    result, given = builder.vector("f"), builder.vector("argument")
    builder.add(
        f"function {builder.dice.pick('automatic', '')} {result.declaration}(input {given.declaration});\n"
        f"{tally.name} = {tally.name} * 3 + {given.name} + 1;\nreturn @0;\nendfunction",
        replace(builder.scope, variables=(given,)).assigning(tally).any(1),
        declares=result.name,
    )
    return result.name


def add_recursion(builder: Builder) -> None:
    dice, result, given = builder.dice, builder.vector("f"), builder.vector("argument")
    scope, below = replace(builder.scope, variables=(given,)), builder.vector("below")
    builder.add(
        f"function automatic {result.declaration}(input int depth, input {given.declaration});\n"
        f"{below.declaration};\nif (depth == 0) return @0;\n{below.name} = {result.name}(depth - 1, @1);\n"
        f"return @2;\nendfunction",
        *(each.any(1) for each in (scope, scope, scope.assigning(below))),
        declares=result.name,
    )
    call = expression(f"{result.name}({dice.randint(1, 3)}, {builder.scope.atom()})")
    builder.publish(builder.add_wire(builder.vector("w"), call))


@dataclass(frozen=True)
class Aggregate:
    """A structure or an array, and the parts that statements take for variables."""

    parts: tuple[Variable, ...]
    leaves: tuple[tuple[str, int], ...]  # Every packed piece, with its width.
    wholes: tuple[Callable[[Scope], str], ...] = ()


def add_structure(builder: Builder) -> Aggregate:
    dice, style = builder.dice, builder.scope.style
    name, type_name = builder.name("s"), builder.name("type")
    fields = [plain(builder.name("field"), dice.width(style.widest)) for _ in range(dice.randint(2, 3))]
    is_packed = not style.beyond_icarus or dice.chance(0.3)
    if style.beyond_icarus:
        fields = [builder.vector("field") for _ in fields]
    members = " ".join(f"{field.declaration};" for field in fields)
    builder.add(f"typedef struct {'packed' * is_packed} {{ {members} }} {type_name};\n{type_name} {name};")
    parts = tuple(replace(field, name=f"{name}.{field.name}") for field in fields)
    leaves = tuple((part.name, part.width) for part in parts)
    if not style.beyond_icarus:  # Icarus cannot select from a member.
        parts = tuple(replace(part, packed=()) for part in parts)

    def whole(scope: Scope) -> str:
        if not style.beyond_icarus:
            return f"{name} = {name} + {scope.atom()};"
        named = [f"{field.name}: {scope.atom()}" for field in dice.sample(fields, len(fields))]
        items = dice.pick([scope.atom() for _ in fields], named, [named[0], "default: '1"])
        return f"{name} = '{{{', '.join(items)}}};"

    return Aggregate(parts, leaves, (whole,))


def add_array(builder: Builder) -> Aggregate:
    dice, style = builder.dice, builder.scope.style
    within = odd_range(dice, dice.randint(2, 4), ascends=0.5)
    word = vector(builder.name("m"), Range(dice.width(style.widest) - 1, 0), signed=dice.chance(style.signed))
    array = replace(word, unpacked=(within,))
    name, other = array.name, replace(word, name="other", unpacked=(odd_range(dice, within.size, 0.5),))
    builder.add(f"{array.declaration};")

    def whole(scope: Scope) -> str:
        each = f"foreach ({name}[k]) {name}[k] = {name}[k] + {scope.atom()} * k;"
        if not style.beyond_icarus:
            return each
        pattern = "'{" + ", ".join(scope.atom() for _ in range(within.size)) + "}"
        copy = dice.pick(f"{name} = other;", f"if ({name} != other) {name}[{within.low}]++;")
        return dice.pick(
            each,
            f"{name} = {pattern};",
            f"{name} = '{{default: {scope.atom()}}};",
            f"begin {other.declaration}; other = {pattern}; {copy} end",
        )

    leaves = tuple((f"{name}[{i}]", word.width) for i in range(within.low, within.high + 1))
    return Aggregate((array,), leaves, (whole,))


def add_procedure(builder: Builder, registers: tuple[Variable, ...]) -> None:
    """With registers it is clocked. It gives all of its own variables values first, so they hold no state."""
    dice = builder.dice
    own = [builder.vector("t") for _ in range(2)]
    tally = plain(builder.name("tally"), 11)
    for variable in (*own, tally):
        builder.add(f"{variable.declaration}{' = 0' * bool(registers)};")
    aggregates = [add(builder) for add in (add_structure, add_array) if dice.chance(0.5)]
    leaves = [(variable.name, variable.width) for variable in (*own, tally)]
    leaves += [leaf for aggregate in aggregates for leaf in aggregate.leaves]
    targets = (*own, *(part for aggregate in aggregates for part in aggregate.parts))
    procedure = Procedure(
        builder.scope.assigning(*targets),
        targets,
        registers,
        name=builder.name,
        tasks=(add_task(builder),) if dice.chance(0.6) else (),
        counting=add_counting(builder, tally) if dice.chance(0.6) else "",
        wholes=tuple(whole for aggregate in aggregates for whole in aggregate.wholes),
    )
    # Some of a clocked process's variables do keep their values.
    starts = [fixed(f"{text} = {builder.data(width)};") for text, width in leaves[3 * bool(registers) :]]
    head = "always @(posedge clk)" if registers else "always @*"
    builder.add(f"{head} begin\n@0\n@1\nend", fixed(listed(starts).text), procedure.several(2, 4))
    builder.shown += leaves[:3] if registers else leaves


def build(builder: Builder) -> Builder:
    dice = builder.dice
    if dice.chance(0.2):
        add_recursion(builder)
    count = dice.pick(0, 0, 1, 2)
    registers = tuple(builder.add_register(builder.variable("r")) for _ in range(count))
    builder.publish(*registers)
    add_procedure(builder, registers)
    return builder


def procedures(dice: Dice) -> Builder:
    return build(start(dice))


def aggregates(dice: Dice) -> Builder:
    return build(start(dice, beyond_icarus=True))
