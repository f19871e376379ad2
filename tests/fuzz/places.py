"""Selects from variables, to read or to write, with what each means when its index is out of range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .dice import Dice
from .variables import Range, Variable


@dataclass(frozen=True)
class Index:
    text: str
    value: str  # The same number as a signed expression, whatever the context.
    low: int
    high: int

    def reaches(self, within: Range) -> bool:
        return self.low <= within.high and self.high >= within.low

    def outside(self, low: int, high: int) -> list[str]:
        """Conditions, one of which holds if the index is out of these bounds."""
        below, above = f"{self.value} < {low}", f"{self.value} > {high}"
        return [below] * (self.low < low) + [above] * (self.high > high)


def index_of(text: str, width: int, signed: bool) -> Index:
    if signed:
        return Index(text, f"$signed({text})", -(1 << width - 1), (1 << width - 1) - 1)
    return Index(text, f"$signed({{1'b0, {text}}})", 0, (1 << width) - 1)


def constant_index(value: int) -> Index:
    return Index(str(value), str(value), value, value)


@dataclass(frozen=True)
class Place:
    text: str
    width: int
    missing: tuple[str, ...] = ()  # If one of these holds, there is no such place.
    overhangs: str = ""  # If this holds, only some of the bits may exist.
    bits: tuple["Place", ...] = ()  # Those bits, lowest first.

    def read(self) -> str:
        text = self.text
        if self.overhangs:
            bits = (f"({' || '.join(bit.missing)} ? 1'b0 : {bit.text})" for bit in reversed(self.bits))
            text = f"(`WHERE({self.overhangs}, {{{', '.join(bits)}}}) {text})"
        return f"(`WHERE({' || '.join(self.missing)}, 1'sb0) {text})" if self.missing else text

    def write(self, operator: str, value: str) -> str:
        text = f"{self.text} {operator} {value};"
        if self.overhangs:
            bits = (
                f"if (!({' || '.join(bit.missing)})) {bit.text} {operator} 1'({self.width}'({value}) >> {i});"
                for i, bit in enumerate(self.bits)
            )
            text = f"`INSTEAD({self.overhangs}, {' '.join(bits)}) {text}"
        if self.missing:
            text = f"`INSTEAD({' || '.join(self.missing)}, ) {text}"
        return f"begin {text} end" if self.missing or self.overhangs else text


@dataclass(frozen=True)
class Selector:
    """Chooses places."""

    dice: Dice
    sources: Sequence[Variable]  # The vectors from which it makes indices.
    counters: Sequence[Index]
    beyond_icarus: bool  # In Icarus, only the last packed index may vary, and not below 0.
    wide_indices: bool = True

    def slice(self, width: int) -> str:
        """A few bits of a source. They come from few positions, so that two indices are often equal."""
        wide = [source for source in self.sources if source.width >= width]
        if not wide:
            return f"$unsigned({width}'({self.dice.choice(self.sources).name}))"
        source = self.dice.choice(wide)
        low = source.packed[0].low + min(self.dice.pick(0, 0, 3), source.width - width)
        return f"{source.name}[{low} +: {width}]"

    def variable_index(self, within: Range, of_memory: bool = False) -> Index:
        dice = self.dice
        # A constant that is out of range reads as an x literal, which has rules of its own.
        counters = [counter for counter in self.counters if not counter.outside(within.low, within.high)]
        if counters and dice.chance(0.7):
            return dice.choice(counters)
        width = max(
            1 + (within.low < 0), max(within.high, -within.low).bit_length() + dice.pick(-1, 0, 0, 0, 1)
        )
        signed = dice.chance(0.6 if within.low < 0 else 0.15)
        if of_memory:  # One whose indices of a width have both signs is refused.
            signed = (width + within.size) % 2 == 1
        signed &= width > 1

        def term() -> str:
            return f"$signed({self.slice(width)})" if signed else self.slice(width)

        def number(bits: int, value: int) -> str:
            return f"{bits}'{'s' * signed}d{value}"

        wide = dice.pick(32, 32, 33, 64, 65) if self.wide_indices else width + 2
        alone = term()
        text, bits = dice.call(
            (8, lambda: (alone, width)),
            (1, lambda: (f"{dice.pick('~', '-')}{term()}", width)),
            (1, lambda: (f"{term()} {dice.pick('+', '-', '^')} {term()}", width)),
            (1, lambda: (f"{term()} + {number(width, 1)}", width)),
            (2, lambda: (f"{term()} {dice.pick('+', '-', '*')} {number(wide, dice.randint(1, 3))}", wide)),
        )
        index = index_of(text, bits, signed)
        is_plain = within.low == 0 and text == alone and not signed and bits == within.high.bit_length()
        return index if is_plain else replace(index, text=f"`INDEX({text}, {index.value})")

    def element(
        self, place: Place, within: Range, varies: float, width: int, of_memory: bool = False
    ) -> Place:
        index = constant_index(self.dice.randint(within.low, within.high))
        if self.sources and self.dice.chance(varies):
            varying = self.variable_index(within, of_memory)
            index = varying if varying.reaches(within) else index
        missing = (*place.missing, *index.outside(within.low, within.high))
        return Place(f"{place.text}[{index.text}]", width, missing)

    def part(self, place: Place, within: Range, varies: float) -> Place:
        unit = place.width // within.size
        if unit == 1 and self.sources and self.dice.chance(varies):
            return self.moving_part(place, within)
        low, high = sorted(self.dice.randint(within.low, within.high) for _ in range(2))
        size = high - low + 1
        ends = f"{low}:{high}" if within.ascends else f"{high}:{low}"
        select = self.dice.pick(ends, ends, f"{low} +: {size}", f"{high} -: {size}")
        return Place(f"{place.text}[{select}]", size * unit, place.missing)

    def moving_part(self, place: Place, within: Range) -> Place:
        size = self.dice.randint(1, min(within.size, 4))
        index, upward = replace(self, counters=()).variable_index(within), self.dice.chance(0.6)
        if not index.reaches(within):
            return place
        offsets = range(size) if upward else range(1 - size, 1)
        outside = index.outside(within.low - offsets[0], within.high - offsets[-1])
        bits = tuple(
            Place(
                f"{place.text}[int'({index.value}) + ({offset})]",
                1,
                (*index.outside(within.low - offset, within.high - offset), "1'b0"),
            )
            for offset in (reversed(offsets) if within.ascends else offsets)
        )
        text = f"{place.text}[{index.text} {'+' if upward else '-'}: {size}]"
        return Place(text, size, place.missing, " || ".join(outside), bits)

    def place(self, variable: Variable, whole: float = 0.6, varies: float = 0.4) -> Place:
        place = Place(variable.name, variable.width)
        # Icarus fails an assertion with two dimensions, and a wide index may wrap to a negative word.
        words = replace(
            self, wide_indices=len(variable.unpacked) < 2 and all(r.low >= 0 for r in variable.unpacked)
        )
        for within in variable.unpacked:
            place = words.element(place, within, 0.85, place.width, of_memory=True)
        return self.descend(place, variable, whole, varies)

    def descend(self, place: Place, variable: Variable, whole: float, varies: float) -> Place:
        for depth, within in enumerate(variable.packed):
            if self.dice.chance(whole):
                return place
            if self.dice.chance(0.6 if depth == len(variable.packed) - 1 else 0.2):
                return self.part(place, within, varies * (depth == len(variable.packed) - 1))
            is_last = depth == len(variable.packed) - 1 or self.dice.chance(0.5)
            may_vary = (
                (is_last and within.low >= 0) or depth == len(variable.packed) - 1 or self.beyond_icarus
            )
            place = self.element(place, within, varies * may_vary, place.width // within.size)
            if is_last and not variable.fields:
                return place
        if not variable.fields or self.dice.chance(0.2):
            return place
        field = self.dice.choice(variable.fields)
        return self.descend(
            replace(place, text=f"{place.text}.{field.name}", width=field.width), field, whole, varies
        )
