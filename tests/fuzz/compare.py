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


def compare(design: Design, ours: Trace, theirs: Trace) -> Comparison:
    skipped = 0
    for (lane, cycle), text in theirs.items():
        unknown = int("".join("f" if digit == "x" else "0" for digit in text), 16) if "x" in text else 0
        skipped += (unknown & (1 << design.width) - 1).bit_count()
        expected, found = int(ours[lane, cycle], 16), int(text.replace("x", "0"), 16)
        if wrong := (expected ^ found) & ~unknown:
            part, low, width = design.part_at((wrong & -wrong).bit_length() - 1)
            mine, other = (value >> low & (1 << width) - 1 for value in (expected, found))
            return Comparison(difference=f"lane {lane}, cycle {cycle}: {part} is {other:#x}, not {mine:#x}")
    return Comparison(len(theirs) * design.width - skipped, skipped)


def symptom(design: Design, ours: Trace | str, theirs: Trace | str) -> str:
    """What is wrong, without the names and numbers that reducing changes. Empty if nothing is."""
    if isinstance(ours, str) or isinstance(theirs, str):
        message = ours if isinstance(ours, str) else str(theirs)
        return re.sub(r"'.*?'|\S*[\d_]\S*", "", message.splitlines()[0]).strip()
    return "the values differ" if compare(design, ours, theirs).difference else ""
