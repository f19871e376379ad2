"""Sets one simulator's trace against the interpreter's."""

import re
from dataclasses import dataclass

from .design import Design
from .simulators import Trace


@dataclass(frozen=True)
class Comparison:
    compared: int = 0  # Bits.
    skipped: int = 0  # Bits in digits that Icarus gave as x.
    difference: str = ""


def bits_of(cell: str, width: int) -> str:
    """The lowest first."""
    digits = cell[2:]
    if cell.startswith("0x"):
        digits = "".join(digit * 4 if digit in "xz" else f"{int(digit, 16):04b}" for digit in digits)
    return digits.rjust(width, digits[0].replace("1", "0"))[::-1]


def compare_exactly(design: Design, ours: Trace, theirs: Trace) -> Comparison:
    for (lane, cycle), cell in theirs.items():
        expected, found = (bits_of(each, design.width) for each in (ours[lane, cycle], cell))
        if wrong := [bit for bit in range(design.width) if expected[bit] != found[bit]]:
            part, low, width = design.part_at(wrong[0])
            mine, other = (value[low : low + width][::-1] for value in (expected, found))
            return Comparison(difference=f"lane {lane}, cycle {cycle}: {part} is {other}, not {mine}")
    return Comparison(len(theirs) * design.width)


def compare(design: Design, ours: Trace, theirs: Trace, has_four_states: bool) -> Comparison:
    if has_four_states:
        return compare_exactly(design, ours, theirs)
    skipped = 0
    for (lane, cycle), cell in theirs.items():
        text = cell[2:]
        unknown = int("".join("f" if digit == "x" else "0" for digit in text), 16) if "x" in text else 0
        skipped += (unknown & (1 << design.width) - 1).bit_count()
        expected, found = int(ours[lane, cycle], 16), int(text.replace("x", "0"), 16)
        if wrong := (expected ^ found) & ~unknown:
            part, low, width = design.part_at((wrong & -wrong).bit_length() - 1)
            mine, other = (value >> low & (1 << width) - 1 for value in (expected, found))
            return Comparison(difference=f"lane {lane}, cycle {cycle}: {part} is {other:#x}, not {mine:#x}")
    return Comparison(len(theirs) * design.width - skipped, skipped)


def symptom(design: Design, ours: Trace | str, theirs: Trace | str, has_four_states: bool) -> str:
    """What is wrong, without the names and numbers that reducing changes. Empty if nothing is."""
    if isinstance(ours, str) or isinstance(theirs, str):
        message = ours if isinstance(ours, str) else str(theirs)
        return re.sub(r"'.*?'|\S*[\d_]\S*", "", message.splitlines()[0]).strip()
    return "the values differ" if compare(design, ours, theirs, has_four_states).difference else ""
