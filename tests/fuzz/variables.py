"""The types of variables, and the ranges that index them."""

from dataclasses import dataclass
from math import prod

from .dice import Dice

INTEGER_TYPES = {8: "byte", 16: "shortint", 32: "int", 64: "longint"}


@dataclass(frozen=True)
class Range:
    left: int
    right: int

    @property
    def low(self) -> int:
        return min(self.left, self.right)

    @property
    def high(self) -> int:
        return max(self.left, self.right)

    @property
    def size(self) -> int:
        return self.high - self.low + 1

    @property
    def ascends(self) -> bool:
        return self.left < self.right

    def __str__(self) -> str:
        return f"[{self.left}:{self.right}]"


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    signed: bool = False
    packed: tuple[Range, ...] = ()
    fields: tuple["Variable", ...] = ()  # Of a structure, or of each element if there are packed ranges.
    unpacked: tuple[Range, ...] = ()

    @property
    def width(self) -> int:
        return prod(part.size for part in self.packed) * (sum(field.width for field in self.fields) or 1)

    @property
    def declaration(self) -> str:
        return f"{self.type} {self.name}" + "".join(map(str, self.unpacked))


def vector(name: str, *packed: Range, signed: bool = False) -> Variable:
    return Variable(name, f"logic {'signed ' * signed}{''.join(map(str, packed))}", signed, packed)


def plain(name: str, width: int, signed: bool = False) -> Variable:
    return vector(name, Range(width - 1, 0), signed=signed)


def integer(name: str, width: int, signed: bool) -> Variable:
    return Variable(name, INTEGER_TYPES[width] + " unsigned" * (not signed), signed, (Range(width - 1, 0),))


def odd_range(dice: Dice, size: int, ascends: float = 0.2) -> Range:
    low = dice.pick(0, 0, 0, 0, 0, 1, 3, 8, -1, -3)
    return Range(low, low + size - 1) if dice.chance(ascends) else Range(low + size - 1, low)
