"""Designs with several clocks, made clocks, resets and latches.

Verilog leaves the order within a time step open, so these keep to what has one meaning: a process reads
registers directly, and a clock's gate changes only while the clock is still. Icarus sees edges as signals
leave x, so nothing moves until `go` rises.
"""

from dataclasses import replace

from ..design import DATA_BITS, Builder
from ..dice import Dice
from ..statements import Process
from ..syntax import expression, fixed
from ..variables import Variable, odd_range, plain
from .logic import resets


def add_flag(builder: Builder, event: str, start: int = 0) -> str:
    """A one-bit register that changes now and then."""
    name = builder.name("flag")
    toggles = builder.dice.pick("1", builder.data(1))
    builder.add(
        f"reg {name} = {start};\nalways @({event}) if (go && {toggles}) {name} <= !{name};", declares=name
    )
    return name


def add_net(builder: Builder, value: str) -> str:
    name = builder.name("net")
    builder.add(f"wire {name} = {value};", declares=name)
    return name


def add_clock_gate(builder: Builder, clock: str) -> str:
    name = builder.name("open")
    builder.add(f"reg {name} = 0;\nalways @* if (!{clock}) {name} = {builder.data(1)};", declares=name)
    return add_net(builder, f"{clock} & {name}")


def add_clock(builder: Builder, depth: int = 2) -> str:
    dice = builder.dice
    if depth == 0:
        return dice.pick("clk", "clk", "clk2", "clk3")
    base = add_clock(builder, dice.randrange(depth))
    return dice.call(
        (2, lambda: base),
        (1, lambda: add_net(builder, f"~{base}")),
        (3, lambda: add_flag(builder, f"{dice.pick('posedge', 'negedge')} {base}", dice.pick(0, 0, 1))),
        (2, lambda: add_net(builder, f"{base} & {add_flag(builder, f'negedge {base}')}")),
        (1, lambda: add_net(builder, f"{base} | {add_flag(builder, f'posedge {base}', 1)}")),
        (2, lambda: add_clock_gate(builder, base)),
        (1, lambda: add_net(builder, f"{add_flag(builder, 'negedge clk')} ? clk2 : clk3")),
    )


def add_domain(builder: Builder, registers: tuple[Variable, ...], state: tuple[Variable, ...]) -> None:
    dice, scope = builder.dice, builder.scope.reading(*state)
    if dice.chance(0.15):  # An ordinary input, whose edge comes with the other inputs' changes.
        clock, scope = "tick", replace(scope, variables=state)
    else:
        clock = add_clock(builder)
    event = f"{dice.pick('posedge', 'posedge', 'negedge')} {clock}"
    body = Process(scope, (), registers).several(1, 2)
    if dice.chance(0.5):
        builder.add(f"always @({event}) if (go) @0", body)
        return
    is_high = dice.chance(0.5)
    reset = "rst" if is_high else "rst_n"
    if dice.chance(0.4):
        reset = add_flag(builder, f"{dice.pick('posedge', 'negedge')} clk3", int(not is_high))
    trigger, test = (f"posedge {reset}", reset) if is_high else (f"negedge {reset}", f"!{reset}")
    values = resets(scope, tuple(register for register in registers if not register.unpacked))
    builder.add(f"always @({event} or {trigger}) if ({test}) @0\nelse if (go) @1", values, body)


def add_latches(builder: Builder) -> None:
    """A master and a slave, or a latch that an input opens."""
    dice, scope = builder.dice, builder.scope
    keyword = dice.pick("always_latch", "always @*")
    first = builder.add_register(builder.vector("l"))
    inputs = replace(scope, variables=(plain("a", DATA_BITS), plain("b", DATA_BITS)))
    if dice.chance(0.5):
        body = Process(inputs, (), (first,)).conditional(0)
        builder.add(f"{keyword} if (go && valid) @0", fixed("begin @0 end", body))
        builder.show(first)
        return
    second = builder.add_register(builder.vector("l"))
    builder.add(f"{keyword} if (go && !clk) {first.name} = @0;", inputs.reading(second).any(1))
    builder.add(f"{keyword} if (go && clk) {second.name} = @0;", replace(scope, variables=(first,)).any(1))
    builder.show(first, second)


def clockings(dice: Dice) -> Builder:
    builder = Builder(dice, dice.pick(5, 9, 17))
    builder.add_inputs(2)
    state = tuple(builder.add_register(builder.vector("r")) for _ in range(dice.randint(2, 4)))
    builder.show(*state)
    if dice.chance(0.3):
        memory = replace(builder.vector("m"), unpacked=(odd_range(dice, 4),))
        within = memory.unpacked[0]
        builder.add(
            f"{memory.declaration};\n"
            f"initial for (int p = {within.low}; p <= {within.high}; p++) {memory.name}[p] = p;",
            declares=memory.name,
        )
        word = builder.scope.selector.place(memory, whole=1)
        builder.show(builder.add_wire(plain(builder.name("w"), word.width), expression(word.read())))
        state += (memory,)
    for register in state:
        add_domain(builder, (register,), state)
    if dice.chance(0.4):
        add_latches(builder)
    return builder
