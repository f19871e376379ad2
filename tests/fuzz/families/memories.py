"""Designs with a memory: several ports, odd ranges, byte enables and initial contents."""

from dataclasses import replace

from ..design import Builder
from ..dice import Dice
from ..places import Place
from ..statements import Process
from ..syntax import Node, block, expression, statement
from ..variables import Variable, odd_range, plain


def for_each_word(memory: Variable, action: str) -> str:
    """The action may mention WORD, and NUMBER, which differs among words."""
    names = "pq"[: len(memory.unpacked)]
    loops = "".join(
        f"for (int {name} = {within.low}; {name} <= {within.high}; {name}++) "
        for name, within in zip(names, memory.unpacked, strict=True)
    )
    word = memory.name + "".join(f"[{name}]" for name in names)
    return loops + action.replace("WORD", word).replace("NUMBER", f"({' * 5 + '.join(names)})")


def image_load(builder: Builder, memory: Variable) -> str:
    dice, within = builder.dice, memory.unpacked[0]
    first = dice.randint(within.low, within.high)
    words = [f"{dice.pattern(memory.width):x}" for _ in range(dice.randint(first, within.high) - first + 1)]
    file = builder.name("DESIGN") + ".hex"
    by_marker = dice.chance(0.5)
    builder.images[file] = f"@{first:x}\n" * by_marker + "\n".join(words) + "\n"
    bounds = "" if by_marker else f", {first}, {first + len(words) - 1}"
    return f'$readmemh("{file}", {memory.name}{bounds});'


def add_contents(builder: Builder, memory: Variable) -> None:
    dice = builder.dice
    steps = []
    if dice.chance(0.6):
        factor = f"{memory.width}'h{dice.pattern(memory.width) | 1:x}"
        steps.append(statement(for_each_word(memory, f"WORD = NUMBER * {factor};")))
    if len(memory.unpacked) == 1 and memory.unpacked[0].low >= 0 and dice.chance(0.3):
        steps.append(statement(image_load(builder, memory)))
    if dice.chance(0.3):
        place = replace(builder.scope, variables=()).selector.place(memory)
        steps.append(statement(place.write("=", builder.scope.number())))
    zeroes = for_each_word(memory, "WORD = 0;")
    builder.add(
        f"{memory.declaration};\ninitial begin\n`ifndef __slang__\n{zeroes}\n`endif\n@0\nend",
        block(steps),
        declares=memory.name,
    )


def masked_write(builder: Builder, memory: Variable, operator: str) -> Node:
    scope, within = builder.scope, memory.packed[0]
    size = min(builder.dice.pick(1, 4, 8, 8, 9), within.size)
    word = scope.selector.place(memory, whole=1)
    part = Place(f"{word.text}[{within.low} + {size} * i +: {size}]", size, word.missing)
    write = part.write(operator, f"@0 >> {size} * i")
    enables = builder.dice.randrange(100)
    return statement(
        f"for (int i = 0; i < {min(within.size // size, 5)}; i++) if (a[{enables} + i]) {write}", scope.any(0)
    )


def add_writes(builder: Builder, memory: Variable, operator: str) -> None:
    dice, scope = builder.dice, builder.scope.reading(memory)
    process = Process(scope, (memory,)) if operator == "=" else Process(scope, (), (memory,))
    ports = [
        masked_write(builder, memory, operator) if dice.chance(0.3) else process.any(1)
        for _ in range(dice.randint(1, 3))
    ]
    if dice.chance(0.3):  # Sees the new word only after a blocking write.
        register = builder.add_register(plain(builder.name("r"), memory.width))
        read = statement(f"{register.name} <= {scope.selector.place(memory, whole=1).read()};")
        ports.insert(dice.randint(0, len(ports)), read)
        builder.show(register)
    is_small = memory.unpacked[0].size <= 9
    clear = for_each_word(memory, f"WORD {operator} NUMBER;") if is_small and dice.chance(0.5) else ";"
    if clear != ";":  # A word that only the reset's loop assigns is refused.
        ports.append(statement(f"if (&a[9:5]) {for_each_word(memory, f'WORD {operator} b;')}"))
    head = dice.call(
        (5, lambda: "always @(posedge clk)"),
        (1, lambda: "always @(negedge clk) if (go)"),
        (1, lambda: f"always @(posedge clk) if (rst) begin {clear} end else"),
        (1, lambda: f"always @(posedge clk or negedge rst_n) if (!rst_n) begin {clear} end else"),
    )
    builder.add(f"{head} @0", block(ports))


def memories(dice: Dice) -> Builder:
    builder = Builder(dice, dice.pick(9, 17, 33, 65))
    builder.add_inputs(3)
    sizes = dice.pick(*([size] for size in (1, 2, 3, 4, 5, 8, 9, 16, 33, 64, 150)), [2, 3], [3, 4], [4, 2])
    memory = replace(builder.vector("m"), unpacked=tuple(odd_range(dice, size, 0.7) for size in sizes))
    is_small = sizes[0] <= 9
    if is_small and dice.chance(0.2):
        builder.add(f"{memory.declaration};", declares=memory.name)
        builder.add(
            f"always_comb begin\n{for_each_word(memory, 'WORD = NUMBER + @0;')}\n@1\nend",
            builder.scope.any(0),
            Process(builder.scope.reading(memory), (memory,)).several(1),
        )
    else:
        add_contents(builder, memory)
        if dice.chance(0.9):
            add_writes(builder, memory, "=" if is_small and dice.chance(0.2) else "<=")
    for whole in (1, 1, 0.3):
        place = builder.scope.selector.place(memory, whole)
        builder.show(builder.add_wire(plain(builder.name("w"), place.width + 1), expression(place.read())))
    if dice.chance(0.5):  # Reads at constant addresses decide whether it stays a memory.
        total = plain(builder.name("sum"), memory.width + 2)
        add = for_each_word(memory, f"{total.name} = {total.name} * 3 + WORD;")
        if is_small:
            builder.add(
                f"{total.declaration};\nalways_comb begin\n{total.name} = 0;\n{add}\nend", declares=total.name
            )
            builder.show(total)
    return builder
