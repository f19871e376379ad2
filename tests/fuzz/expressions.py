"""Random expressions."""

from dataclasses import dataclass, replace

from .dice import Dice
from .places import Index, Selector
from .syntax import Node, expression, fixed
from .variables import INTEGER_TYPES, Variable

UNARY = ("~", "~", "-", "-", "+", "!", "&", "|", "^", "~&", "~|", "~^")
ARITHMETIC = ("+", "+", "-", "-", "*", "&", "|", "^", "^", "~^")
TESTS = ("<", "<=", ">", ">=", "==", "!=", "===", "!==", "&&", "||")
SHIFTS = ("<<", ">>", "<<<", ">>>", ">>>")


@dataclass(frozen=True)
class Style:
    """What one design is like. Otherwise all would be wide, and nearly every expression unsigned."""

    widest: int
    signed: float
    beyond_icarus: bool = False  # May use the SystemVerilog that Icarus lacks.


@dataclass(frozen=True)
class Scope:
    """Makes expressions from what may be read at one point of a design."""

    dice: Dice
    style: Style
    variables: tuple[Variable, ...] = ()
    constants: tuple[str, ...] = ()
    functions: tuple[tuple[str, int], ...] = ()  # Each with its number of arguments.
    counters: tuple[Index, ...] = ()  # Of the loops around this point.
    assigned: tuple[Variable, ...] = ()  # These may be constant, and a constant index or divisor may give x.
    sized: bool = False  # In a concatenation, each number needs a size.

    def reading(self, *variables: Variable) -> "Scope":
        return replace(self, variables=self.variables + variables)

    def assigning(self, *variables: Variable) -> "Scope":
        return replace(self.reading(*variables), assigned=self.assigned + variables)

    @property
    def selector(self) -> Selector:
        vectors = [v for v in self.variables if len(v.packed) == 1 and not v.fields and not v.unpacked]
        sources = [vector for vector in vectors if vector not in self.assigned]
        return Selector(self.dice, sources, self.counters, self.style.beyond_icarus)

    def any(self, depth: int = 2) -> Node:
        dice = self.dice
        if depth <= 0 or dice.chance(0.1):
            return expression(self.leaf())

        def of(template: str, count: int) -> Node:
            return expression(template, *(self.any(depth - 1) for _ in range(count)))

        return dice.call(
            (3, lambda: of(f"({dice.choice(UNARY)}@0)", 1)),
            (8, lambda: of(f"(@0 {dice.choice(ARITHMETIC)} @1)", 2)),
            (2, lambda: of(f"(@0 {dice.choice(TESTS)} @1)", 2)),
            (3, lambda: expression(f"(@0 {dice.choice(SHIFTS)} @1)", self.any(depth - 1), self.amount())),
            (2, lambda: expression("(@0 ? @1 : @2)", self.test(), self.any(depth - 1), self.any(depth - 1))),
            (2, lambda: self.concatenation(depth)),
            (3, lambda: of(self.cast() + "(@0)", 1)),
            (1.5 if self.style.widest < 40 else 0.5, lambda: self.quotient(depth)),
            (0.6 if self.style.widest < 40 else 0.2, lambda: self.power(depth)),
            (2 * bool(self.functions), lambda: self.call(depth)),
            (4 * self.style.beyond_icarus, lambda: self.modern(depth)),
        )

    def leaf(self) -> str:
        return self.dice.call(
            (8 * bool(self.variables), self.read),
            (2, self.number),
            (bool(self.constants), lambda: self.dice.choice(self.constants)),
            (2 * bool(self.counters), lambda: self.dice.choice(self.counters).text),
        )

    def read(self) -> str:
        variable = self.dice.choice(self.variables)
        text = self.selector.place(variable, whole=0.65).read()
        return f"$signed({text})" if text != variable.name and self.dice.chance(self.style.signed) else text

    def number(self) -> str:
        dice = self.dice
        if not self.sized and dice.chance(0.3):
            return dice.pick("0", "1", "2", "3", "5", "(-1)", "(-4)", "255", "2147483647", "'1", "'0", "'hf")
        width = dice.width(self.style.widest)
        return f"{width}'{'s' * dice.chance(self.style.signed)}h{dice.pattern(width):x}"

    def wildcard(self, width: int, wild: str = "?") -> str:
        return f"{width}'b" + "".join(self.dice.choice("01" + wild) for _ in range(width))

    def few_bits(self, width: int) -> str:
        selector = self.selector
        return selector.slice(width) if selector.sources else f"{width}'d{self.dice.randrange(1, 1 << width)}"

    def test(self) -> Node:
        """A condition that is often true and often false."""
        dice = self.dice
        return dice.call(
            (3, lambda: expression(self.few_bits(dice.pick(1, 1, 2)))),
            (2, lambda: expression(f"(@0 {dice.choice(TESTS[:4])} @1)", self.any(1), self.any(0))),
            (1, lambda: expression(f"({self.few_bits(3)} {dice.pick('==?', '!=?')} {self.wildcard(3)})")),
            (1, lambda: expression("(^@0)", self.any(1))),
            (1, lambda: self.any(1)),
        )

    def amount(self) -> Node:
        dice = self.dice
        bits = dice.randint(1, self.style.widest.bit_length())
        return dice.call(
            (3, lambda: expression(self.few_bits(bits))),
            (1, lambda: expression(f"$signed({self.few_bits(bits)})")),
            (2, lambda: expression(f"8'd{dice.width(self.style.widest + 1) - dice.pick(0, 1)}")),
            (1, lambda: expression(f"{{{self.few_bits(1)}, {dice.pick(29, 61)}'d0, {self.few_bits(3)}}}")),
            (2, lambda: self.any(1)),
        )

    def concatenation(self, depth: int) -> Node:
        count = self.dice.randint(1, 3)
        parts = "{" + ", ".join(f"@{i}" for i in range(count)) + "}"
        template = f"{{{self.dice.randint(1, 3)}{parts}}}" if count == 1 else parts
        return expression(template, *(replace(self, sized=True).any(depth - 1) for _ in range(count)))

    def cast(self) -> str:
        dice = self.dice
        if dice.chance(0.5):
            return (
                dice.pick("$signed", "signed'") if dice.chance(0.7) else dice.pick("$unsigned", "unsigned'")
            )
        names = [name for width, name in INTEGER_TYPES.items() if width <= self.style.widest]
        return f"{dice.choice(names) if names and dice.chance(0.3) else dice.width(self.style.widest)}'"

    def atom(self) -> str:
        """An operand whose value no context changes, and which is not constant unless all are."""
        if self.selector.sources and self.dice.chance(0.5):
            return self.dice.choice(self.selector.sources).name
        text = self.few_bits(self.dice.randint(2, 5))
        return f"$signed({text})" if self.dice.chance(self.style.signed) else text

    def quotient(self, depth: int) -> Node:
        operator, divisor = self.dice.pick("/", "%"), self.atom()
        if self.dice.chance(0.3):  # All operands are seldom signed by chance.
            divisor = f"$signed({self.few_bits(self.dice.randint(2, 5))})"
            template = f"$signed(`WHERE({divisor} == 0, 1'sb0) $signed(@0) {operator} {divisor})"
            return expression(template, self.any(depth - 1))
        if self.dice.chance(0.3):
            divisor = self.dice.pick("4'sd2", "4'sd3", "8'd8", "8'd10", "4'shc", "4'sh8", "32'sd4", "1'b1")
            return expression(f"(@0 {operator} {divisor})", self.any(depth - 1))
        return expression(f"(`WHERE({divisor} == 0, 1'sb0) @0 {operator} {divisor})", self.any(depth - 1))

    def power(self, depth: int) -> Node:
        exponent = self.dice.pick(self.few_bits(2), self.few_bits(3), "2'd2", "2'd3", "1'b0")
        if self.dice.chance(0.5):
            return expression(f"(@0 ** {exponent})", self.any(depth - 1))
        base = self.dice.pick(
            f"$signed({self.few_bits(2)})", f"$signed({self.few_bits(4)})", "32'sd2", "4'd2", "3'sh7", "2'sh2"
        )
        exponent = f"$signed({self.few_bits(3)})"
        # Signed, narrow and alone in its context: the references often misjudge whether a base is -1.
        return expression(f"$signed(`WHERE({base} == 0 && {exponent} < 0, 1'sb0) {base} ** {exponent})")

    def call(self, depth: int) -> Node:
        name, count = self.dice.choice(self.functions)
        arguments = ", ".join(f"@{i} ^ {self.atom()}" for i in range(count))
        return expression(f"{name}({arguments})", *(self.any(depth - 1) for _ in range(count)))

    def members(self, width: int) -> Node:
        """What follows `inside`, for a value of this width."""
        dice = self.dice
        low, high = sorted(dice.getrandbits(width) for _ in range(2))
        options = (
            self.wildcard(width),
            f"[{width}'d{low}:{width}'d{high}]",
            f"{width}'d{high}",
            f"32'd{low}",
        )
        return fixed(", ".join(dice.sample(options, dice.randint(1, 2))))

    def modern(self, depth: int) -> Node:
        dice = self.dice
        operand, width = replace(self, sized=True).any(depth - 1), dice.pick(8, 16, 32)
        stream = f"{{{dice.pick('<<', '<<', '>>')} {dice.pick('', '2', '3', '8')} {{{width}'(@0)}}}}"
        return dice.call(
            (2, lambda: expression("($unsigned(3'(@0)) inside {@1})", operand, self.members(3))),
            (2, lambda: expression(f"{{{INTEGER_TYPES[width]}'({stream})}}", operand)),
            (1, lambda: expression(f"${dice.pick('countones', 'clog2', 'bits')}({{@0}})", operand)),
            (1, lambda: expression(f"((|@0) {dice.pick('->', '<->')} @1)", operand, self.test())),
        )
