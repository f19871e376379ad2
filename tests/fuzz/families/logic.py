"""Designs of expressions, and of processes."""

from dataclasses import replace

from ..design import Builder
from ..dice import Dice
from ..expressions import Scope
from ..statements import Process
from ..syntax import Node, block, fixed, listed, statement
from ..variables import Variable, plain


def start(dice: Dice, beyond_icarus: bool = False) -> Builder:
    builder = Builder(dice, dice.pick(5, 9, 17, 33, 33, 65, 65, 129), beyond_icarus)
    builder.add_inputs(dice.randint(3, 5))
    if dice.chance(0.4):
        builder.add_parameter()
    if dice.chance(0.3):
        builder.add_function()
    return builder


def add_instance(builder: Builder) -> None:
    """Its ports and parameter differ in width and sign from what is connected to them."""
    dice, module = builder.dice, builder.name("DESIGN")
    first, result, wire = builder.vector("port"), builder.vector("port"), builder.vector("w")
    second = Variable("second", "logic [WIDTH-1:0]")
    inner = Scope(dice, builder.scope.style, (first, second), ("VALUE",))
    builder.modules.append(
        fixed(
            f"module {module} #(parameter WIDTH = 1, parameter {dice.pick('', 'signed', '[6:0]', 'int')} "
            f"VALUE = 0) (input {first.declaration}, input {second.declaration}, "
            f"output {result.declaration});\nassign {result.name} = @0;\nendmodule",
            inner.any(2),
            declares=module,
        )
    )
    sized = replace(builder.scope, sized=True)
    actuals = ", ".join(dice.choice(builder.scope.variables).name for _ in range(2))
    builder.add(
        f"{wire.declaration}; {module} #({dice.width(inner.style.widest)}, {sized.number()}) "
        f"{builder.name('u')}({actuals}, {wire.name});",
        declares=wire.name,
    )
    builder.publish(wire)


def add_combinational(builder: Builder) -> None:
    dice, scope = builder.dice, builder.scope
    targets = tuple(builder.variable("c") for _ in range(dice.randint(1, 2)))
    for target in targets:
        builder.add(f"{target.declaration};", declares=target.name)
    defaults = "".join(f"{target.name} = @{i + 1};\n" for i, target in enumerate(targets))
    body = Process(scope.assigning(*targets), targets).several(2)
    builder.add(f"always_comb begin\n{defaults}@0\nend", body, *(scope.any(0) for _ in targets))
    builder.publish(*targets)


def resets(scope: Scope, registers: tuple[Variable, ...]) -> Node:
    """Some registers are left out, and so must keep their values during the reset."""
    constants = Scope(scope.dice, scope.style)
    chosen = [register for register in registers if scope.dice.chance(0.8)]
    return block(statement(f"{register.name} <= {constants.number()};") for register in chosen)


def add_clocked(builder: Builder, registers: tuple[Variable, ...]) -> None:
    dice = builder.dice
    # Only this process reads what it assigns at once; another would race with it.
    private = tuple(builder.add_register(builder.variable("t")) for _ in range(dice.pick(0, 0, 1)))
    body = Process(builder.scope.assigning(*private), private, registers).several(2)
    head = dice.pick(
        "always @(posedge clk)",
        "always @(posedge clk) if (rst) @1\nelse",
        "always @(posedge clk or posedge rst) if (rst) @1\nelse",
        "always @(posedge clk, negedge rst_n) if (!rst_n) @1\nelse",
    )
    builder.add(f"{head} @0", body, resets(builder.scope, registers) if "@1" in head else listed(()))
    builder.show(*private)


def add_processes(builder: Builder) -> None:
    registers = tuple(builder.add_register(builder.variable("r")) for _ in range(builder.dice.randint(1, 3)))
    builder.publish(*registers)
    add_combinational(builder)
    add_clocked(builder, registers)


def expressions(dice: Dice) -> Builder:
    builder = start(dice)
    for _ in range(6):
        builder.publish(builder.add_wire(builder.variable("w"), builder.scope.any(dice.randint(1, 3))))
    if dice.chance(0.4):
        add_instance(builder)
    builder.show(builder.add_wire(plain(builder.name("w"), 1), builder.scope.test()))
    return builder


def processes(dice: Dice) -> Builder:
    builder = start(dice)
    add_processes(builder)
    return builder


def systemverilog(dice: Dice) -> Builder:
    builder = start(dice, beyond_icarus=True)
    for _ in range(2):
        builder.publish(builder.add_wire(builder.variable("w"), builder.scope.any(2)))
    add_processes(builder)
    return builder
