"""Arrays of counters behind a window. Half are fit for every time pass, and half just miss one."""

from dataclasses import dataclass

from ..design import Builder
from ..dice import Dice
from ..expressions import Scope
from ..syntax import fixed
from ..variables import plain
from .arrays import add_readouts


@dataclass
class Plan:
    """The pieces of text that a near miss may change."""

    ring: str = ""
    position: str = ""
    window: str = ""
    bit: str = "window[k]"
    history: str = "{history, now}"
    count: str = ""
    extra: str = ""


def miss(plan: Plan, dice: Dice, lanes: int, width: int, index: str) -> None:
    field, text = dice.pick(
        # The word under the window is not invariant, or the window is not one.
        ("ring", f"else if (c[9:4] == 5) ring <= {{ring, ring[{lanes - 1}]}};"),
        ("ring", f"else if (c[11:4] == 0) ring[{dice.randrange(lanes)}] <= d[0];"),
        ("window", f"(twice >> {index}) ^ c[{dice.randrange(9)}]"),
        ("window", f"ring << {index}"),
        # One lane feeds another.
        ("bit", f"window[k] ^ last[(k + 1) % {lanes}]"),
        ("bit", f"window[k] ^ last[0] & 1'(k == {dice.randrange(1, lanes)})"),
        ("bit", f"window[k] ^ last[{dice.randrange(lanes)}]"),
        # The count is not just its old value plus a step.
        ("count", "if (~&count) count <= count + step;"),
        ("count", f"count <= count >= {dice.getrandbits(width)} ? 0 : count + step;"),
        ("count", "if (shared == 5 && now) count <= 1; else count <= count + step;"),
        ("count", "count <= step - count;"),
        ("count", "count <= count + count[0] + step;"),
        ("count", "count <= (count << 1) + step;"),
        ("count", f"count <= {max(1, width - 1)}'(count) + step;"),
        ("count", f"count <= {max(1, width - 1)}'(count + step);"),
        ("count", "count <= count ^ step;"),
        ("history", f"{{history, now ^ count[{dice.randrange(width)}]}}"),
        # Some state never forgets, or only as the inputs allow.
        ("history", "{history, now ^ history[0]}"),
        ("history", "shared[1:0] == 0 ? {history, now} : history"),
        ("history", "{history, now} | history & {3{shared[0]}}"),
        ("position", "position + 1"),
        ("position", "c[3] ? d[7:0] : position"),
        # A memory is written, or a shared word is wide.
        ("extra", "always @(posedge clk) table_[c[1:0]] <= d[3:0];"),
        ("position", "wide[69:62]"),
        ("position", "a[7:0]"),
    )
    setattr(plan, field, text)


def add_lane_module(builder: Builder, plan: Plan, width: int) -> None:
    dice, history = builder.dice, plain("history", builder.dice.randint(1, 5))
    inputs = plain("now", 1), plain("shared", 4, dice.chance(0.4))
    scope = Scope(dice, builder.scope.style, (*inputs, history), ("K",) * dice.chance(0.3))
    step = plain("step", dice.pick(1, 1, 2, 4, width), dice.chance(0.3))
    builder.modules.append(
        fixed(
            "module DESIGN_lane #(parameter int K = 0) (input clk, load, valid, "
            f"{', '.join(f'input {port.declaration}' for port in inputs)}, "
            f"output [{width - 1}:0] out, output last);\n"
            f"{history.declaration} = 0;\n{plain('count', width, dice.chance(0.4)).declaration} = 0;\n"
            f"{step.declaration}; assign step = now ? @0 + history[{history.width - 1}] : @1;\n"
            f"always @(posedge clk) if (load) begin\ncount <= {dice.pick('0', '0', 'K', '-3')};\n"
            f"history <= {dice.pick('0', 'history', 'K')};\n"
            f"end else if (valid) begin\nhistory <= {plan.history};\n{plan.count}\nend\n"
            "assign out = count;\nassign last = history[0];\nendmodule",
            scope.any(1),
            scope.any(0),
        )
    )


def streams(dice: Dice) -> Builder:
    builder = Builder(dice, 5)
    lanes, width = dice.pick(24, 24, 25, 31, 32, 33, 40, 64, 65), dice.pick(1, 2, 5, 8, 13, 16, 32, 33, 65)
    bits = lanes.bit_length() + dice.pick(-1, 0, 1)  # With more, the window may hang over the end.
    index = dice.pick(f"c[{bits - 1}:0]", f"position[{bits - 1}:0]", f"(position[{bits - 1}:0] * 32'd3)")
    plan = Plan(
        position=dice.pick("d[7:0]", "{position, d[1:0]}", "c[7:0] + d[7:0]"),
        window=dice.pick(f"twice >> {index}", f"twice >> {index} >> 1", f"twice[c[3:0] +: {lanes}]"),
        bit=dice.pick("window[k]", "window[k]", "window[k]", "window[k] ^ ring[k]", "ring[k] ^ position[0]"),
        count=dice.pick(
            "count <= count + step;",
            "count <= count - step;",
            "count <= step + count + 1;",
            "if (step[0]) count <= count + 1'b1;",
            "count <= shared[0] ? count + step : count - shared;",
            "if (now) count <= count + step; else if (shared[1]) count <= count - 1;",
        ),
    )
    if dice.chance(0.5):
        miss(plan, dice, lanes, width, index)
    add_lane_module(builder, plan, width)
    builder.add(
        f"wire [{lanes * width - 1}:0] all;\nwire [{lanes - 1}:0] last;\nreg [{lanes - 1}:0] ring = 0;\n"
        "reg [7:0] position = 0;\nreg [69:0] wide = 0;\nreg [3:0] table_[4];\n"
        "initial for (int p = 0; p < 4; p++) table_[p] = p * 5 + 1;\n"
        f"wire [{2 * lanes - 1}:0] twice = {{ring, {dice.pick('ring', '~ring')}}};\n"
        f"wire [{lanes - 1}:0] window = {plan.window};\n"
        f"always @(posedge clk) if (load) ring <= {builder.data(lanes)};\n{plan.ring}\n"
        f"always @(posedge clk) begin\nposition <= {plan.position};\n"
        f"wide <= {{wide, d[7:0]}};\nend\n{plan.extra}\n"
        f"wire [3:0] shared = {'table_[d[5:4]]' if plan.extra or dice.chance(0.2) else 'd[11:8]'};\n"
        f"for (genvar k = 0; k < {lanes}; k++) begin : lanes\n"
        f"DESIGN_lane #(k) lane(clk, load, valid, {plan.bit}, shared, "
        f"all[k * {width} +: {width}], last[k]);\nend"
    )
    add_readouts(builder, lanes, width)
    return builder
