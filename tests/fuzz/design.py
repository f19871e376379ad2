"""A design: one module with the common ports, and any that it instantiates."""

from dataclasses import dataclass, replace
from itertools import count

from .dice import Dice
from .expressions import Scope, Style
from .statements import Process
from .syntax import Node, fixed, indented, listed
from .variables import INTEGER_TYPES, Variable, integer, odd_range, plain, vector

DATA_BITS = 160
CLOCKS = ("clk", "clk2", "clk3")
CONTROLS = ("rst", "rst_n", "go", "tick", "load", "valid")
# Streams read c and d, as a wide input that changes would switch their passes off.
PORTS = f"input {', '.join(CLOCKS + CONTROLS)}, input [{DATA_BITS - 1}:0] a, b, input [15:0] c, d"
CONNECTIONS = ", ".join(f".{port}({port})" for port in (*CLOCKS, *CONTROLS, "a", "b", "c", "d"))


@dataclass(frozen=True)
class Design:
    name: str
    tree: Node  # Its modules and files are named DESIGN, DESIGN_lane and so on.
    width: int  # Of the output, y.
    shown: tuple[tuple[str, int], ...]  # The parts of y and their widths, lowest first.
    images: tuple[tuple[str, str], ...]  # Memory files, by name.

    @property
    def source(self) -> str:
        return indented(self.tree.text.replace("DESIGN", self.name))

    def part_at(self, bit: int) -> tuple[str, int, int]:
        """The part of y that holds a bit, with its lowest bit and its width."""
        low = 0
        for text, width in self.shown:
            if bit < low + width:
                return text, low, width
            low += width
        return "y", 0, self.width


class Builder:
    """Collects one design's items. `scope` holds what later items may read."""

    def __init__(self, dice: Dice, widest: int, beyond_icarus: bool = False) -> None:
        self.dice = dice
        self.scope = Scope(dice, Style(widest, dice.pick(0.1, 0.5, 0.95), beyond_icarus))
        self.modules: list[Node] = []
        self.items: list[Node] = []
        self.shown: list[tuple[str, int]] = []
        self.images: dict[str, str] = {}
        self.numbers = count()

    def name(self, stem: str) -> str:
        # No name is the start of another, and folding finds no array in names that differ by letters.
        number = next(self.numbers)
        return f"{stem}_{chr(97 + number // 26)}{chr(97 + number % 26)}"

    def add(self, template: str, *children: Node, declares: str = "") -> None:
        self.items.append(fixed(template, *children, declares=declares))

    def show(self, *variables: Variable) -> None:
        self.shown += [(variable.name, variable.width) for variable in variables]

    def publish(self, *variables: Variable) -> None:
        self.show(*variables)
        self.scope = self.scope.reading(*variables)

    def vector(self, stem: str) -> Variable:
        dice, style = self.dice, self.scope.style
        within = odd_range(dice, dice.width(style.widest))
        return vector(self.name(stem), within, signed=dice.chance(style.signed))

    def variable(self, stem: str) -> Variable:
        dice, style = self.dice, self.scope.style
        widths = [width for width in INTEGER_TYPES if width <= style.widest]
        outer, inner = (
            odd_range(dice, dice.randint(2, 5)),
            odd_range(dice, dice.width(max(2, style.widest // 4))),
        )
        may_be_signed = inner.right == 0 and not inner.ascends  # Any other is refused.
        return dice.call(
            (7, lambda: self.vector(stem)),
            (bool(widths), lambda: integer(self.name(stem), dice.choice(widths), dice.chance(0.8))),
            (1.5, lambda: vector(self.name(stem), outer, inner, signed=may_be_signed and dice.chance(0.4))),
            (3 * style.beyond_icarus, lambda: self.structure(stem)),
        )

    def structure(self, stem: str) -> Variable:
        dice, type_name = self.dice, self.name("type")
        fields = tuple(
            self.structure("field") if dice.chance(0.1) else self.vector("field")
            for _ in range(dice.randint(1, 3))
        )
        members = " ".join(f"{field.declaration};" for field in fields)
        self.add(f"typedef struct packed {{ {members} }} {type_name};", declares=type_name)
        packed = (odd_range(dice, dice.randint(2, 3)),) if dice.chance(0.3) else ()
        return Variable(self.name(stem), type_name + "".join(map(str, packed)), False, packed, fields)

    def data(self, width: int) -> str:
        """Some bits of the inputs."""
        port = self.dice.pick("a", "b")
        if width > DATA_BITS:
            return f"{{{-(-width // DATA_BITS)}{{{port}}}}}"
        return f"{port}[{self.dice.randint(0, DATA_BITS - width)} +: {width}]"

    def add_inputs(self, number: int) -> None:
        for variable in (plain(self.name("in"), 9), *(self.variable("in") for _ in range(number - 1))):
            self.add_wire(variable, fixed(self.data(variable.width)))
            self.scope = self.scope.reading(variable)

    def add_wire(self, variable: Variable, value: Node) -> Variable:
        self.add(f"{variable.declaration}; assign {variable.name} = @0;", value, declares=variable.name)
        return variable

    def add_register(self, variable: Variable) -> Variable:
        start = self.dice.pick("`ZEROED", f"= {variable.width}'h{self.dice.pattern(variable.width):x}")
        self.add(f"{variable.declaration} {start};", declares=variable.name)
        return variable

    def add_parameter(self) -> None:
        name = self.name("P")
        constants = Scope(self.dice, self.scope.style, constants=self.scope.constants, sized=True)
        type_name = self.dice.pick("", self.vector("").type)
        self.add(f"localparam {type_name} {name} = @0;", constants.any(1), declares=name)
        self.scope = replace(self.scope, constants=(*self.scope.constants, name))

    def add_function(self) -> None:
        dice, result, local = self.dice, self.vector("f"), self.variable("local")
        arguments = [self.vector("argument") for _ in range(dice.randint(1, 2))]
        scope = replace(self.scope, variables=tuple(arguments))
        exits = (f"return {scope.atom()};",) * dice.chance(0.5)
        body = Process(scope.assigning(local), (local,), exits=exits).several(1)
        ports = ", ".join(f"input {argument.declaration}" for argument in arguments)
        self.add(
            f"function automatic {result.declaration}({ports});\n{local.declaration};\n"
            f"{local.name} = @0;\n@1\n"
            f"{dice.pick('return', result.name + ' =')} {local.name} ^ @2;\nendfunction",
            scope.any(1),
            body,
            scope.any(1),
            declares=result.name,
        )
        self.scope = replace(self.scope, functions=(*self.scope.functions, (result.name, len(arguments))))

    def finish(self, name: str) -> Design:
        width = sum(width for _, width in self.shown)
        parts = listed((fixed(f", {text}") for text, _ in reversed(self.shown)), "")
        tree = fixed(
            f"@0\nmodule DESIGN({PORTS}, output [{width - 1}:0] y);\n@1\nassign y = {{1'b0@2}};\nendmodule",
            listed(self.modules),
            listed(self.items),
            parts,
        )
        return Design(name, tree, width, tuple(self.shown), tuple(self.images.items()))
