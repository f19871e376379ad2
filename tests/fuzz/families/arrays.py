"""Designs that repeat a circuit, wired in odd ways and written in several styles."""

from dataclasses import replace

from ..design import Builder
from ..dice import Dice
from ..expressions import Scope
from ..statements import Process
from ..syntax import Node, fixed
from ..variables import plain


def neighbour(dice: Dice, lanes: int) -> str:
    """The lane that lane k reads."""
    step, stray, row = dice.randrange(1, lanes), dice.randrange(lanes), dice.randint(2, 5)
    return dice.pick(
        f"(k + 1) % {lanes}",
        f"(k + {step}) % {lanes}",
        "k == 0 ? 0 : k - 1",
        f"{lanes - 1} - k",
        f"(k * {step} + {stray}) % {lanes}",
        f"(k ^ {dice.pick(1, 2, 4)}) % {lanes}",
        f"(k / {row} * {row} + (k + 1) % {row}) % {lanes}",
        "k / 2",
        str(stray),
        f"k == {stray} ? {step} : (k + 1) % {lanes}",
    )


def add_readouts(builder: Builder, lanes: int, width: int) -> None:
    """Shows `all`, which holds each lane's value, in one or two ways."""
    dice, index = builder.dice, builder.data(lanes.bit_length())
    total = dice.pick("total + @", "total ^ @", "total * 3 + @", "@ > total ? @ : total")
    readouts = [
        ("", "all", lanes * width),
        ("", f"(`WHERE({index} >= {lanes}, 1'sb0) all[{index} * {width} +: {width}])", width),
        (
            f"logic [{width + 2}:0] total;\nalways_comb begin\ntotal = 0;\nfor (int i = 0; i < {lanes}; i++) "
            f"total = {total.replace('@', f'all[i * {width} +: {width}]')};\nend",
            "total",
            width + 3,
        ),
    ]
    for item, text, bits in dice.sample(readouts, dice.pick(1, 2)):
        if item:
            builder.add(item, declares=text)
        builder.shown.append((text, bits))


def add_lane_module(builder: Builder, width: int, shared: int) -> None:
    dice = builder.dice
    ports = plain("left", width), plain("right", width), plain("own", 2), plain("shared", shared)
    state, hidden = plain("q", width, dice.chance(0.3)), builder.vector("hidden")
    scope = Scope(dice, builder.scope.style, (*ports, state, hidden), ("K",) * dice.chance(0.5))
    targets, items = [state, hidden], ""
    if dice.chance(0.2):
        memory = replace(plain("m", width), unpacked=plain("", dice.pick(2, 3, 4)).packed)
        items = f"{memory.declaration};\ninitial for (int p = 0; p < $size(m); p++) m[p] = p + K;\n"
        scope = scope.reading(memory)
        targets.append(memory)
    builder.modules.append(
        fixed(
            "module DESIGN_lane #(parameter int K = 0) (input clk, rst, carry, "
            f"{', '.join(f'input {port.declaration}' for port in ports)}, "
            f"output [{width - 1}:0] out, output carry_out);\n"
            f"{state.declaration} = {dice.pick('0', '1', 'K', 'K * 5 + 1')};\n"
            f"{hidden.declaration} = 0;\n{items}"
            f"always @(posedge clk{dice.pick('', '', ' or posedge rst')})\n"
            f"if (rst) q <= {dice.pick('0', 'K')};\n"
            f"else begin\nq <= @0 + {dice.pick('left', 'own', 'carry')};\n@1\nend\n"
            f"assign out = q ^ {width}'({hidden.name});\n"
            "assign carry_out = carry ^ q[0] & own[0];\nendmodule",
            scope.any(1),
            Process(scope, (), tuple(targets)).several(1, 2),
        )
    )


def add_instances(builder: Builder, lanes: int, width: int) -> None:
    dice, shared = builder.dice, builder.dice.randint(1, 6)
    add_lane_module(builder, width, shared)
    clock = "clk"
    if dice.chance(0.15):
        builder.add(
            f"reg [{lanes - 1}:0] open = 0;\nalways @(negedge clk) if (go) open <= {builder.data(lanes)};"
        )
        clock = "clk & open[k]"
    left, right = (f"all[({neighbour(dice, lanes)}) * {width} +: {width}]" for _ in range(2))
    own = dice.pick("a[k +: 2]", "b[2 * k +: 2]", "{a[k], b[150 - k]}", "a[k +: 2] & 2'(k)")
    carry = dice.pick("carries[k]", "valid")
    builder.add(
        f"wire [{lanes}:0] carries;\nassign carries[0] = valid;\n"
        f"for (genvar k = 0; k < {lanes}; k++) begin : lanes\n"
        f"DESIGN_lane #(k) lane({clock}, rst, {carry}, {left}, {right}, {own}, {builder.data(shared)}, "
        f"all[k * {width} +: {width}], carries[k + 1]);\nend"
    )
    builder.shown.append((f"carries[{lanes}]", 1))


def add_loop(builder: Builder, lanes: int, width: int) -> None:
    """One process with a loop, over an array or over the slices of a vector."""
    dice = builder.dice
    declaration, cell = dice.pick(
        (f"logic [{width - 1}:0] cells[{lanes}];", "cells[#]"),
        (f"logic [{lanes - 1}:0][{width - 1}:0] cells;", "cells[#]"),
        (f"logic [{lanes * width - 1}:0] cells;", f"cells[(#) * {width} +: {width}]"),
    )
    own, each = cell.replace("#", "k"), f"for (int k = 0; k < {lanes}; k++)"
    operands = (own, *(cell.replace("#", neighbour(dice, lanes)) for _ in range(2)), "a[k]", "b[k +: 3]", "k")
    scope = replace(builder.scope, constants=operands)

    def value() -> Node:
        return fixed(f"@0 {dice.pick('+', '^', '-')} {dice.choice(operands[:3])}", scope.any(1))

    builder.add(
        f"{declaration}\ninitial {each} {own} = k;\n"
        f"always @(posedge clk) {each} if (@0) {own} <= @1;\n"
        f"else if ({dice.pick('a[k]', 'valid')}) {own} <= @2;\n"
        f"for (genvar k = 0; k < {lanes}; k++) assign all[k * {width} +: {width}] = {own};",
        scope.test(),
        value(),
        value(),
    )


def arrays(dice: Dice) -> Builder:
    builder = Builder(dice, dice.pick(3, 5, 9))
    # Folding starts at 24 copies.
    lanes, width = dice.pick(9, 24, 24, 25, 27, 30, 32, 33, 65), dice.width(builder.scope.style.widest)
    builder.add(f"wire [{lanes * width - 1}:0] all;")
    if dice.chance(0.6):
        add_instances(builder, lanes, width)
    else:
        builder.add_inputs(1)
        add_loop(builder, lanes, width)
    add_readouts(builder, lanes, width)
    return builder
