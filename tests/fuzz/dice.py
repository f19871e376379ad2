"""Random choices that follow from a seed."""

import random
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

EDGE_WIDTHS = (1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 96, 127, 128, 129)


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, *options: T) -> T:
        return self.choice(options)

    def call(self, *options: tuple[float, Callable[[], T]]) -> T:
        """Calls one of the options, chosen by weight."""
        return self.choices(options, [weight for weight, _ in options])[0][1]()

    def width(self, widest: int) -> int:
        if self.chance(0.4):
            return self.randint(1, min(widest, 9))
        if self.chance(0.2):
            return self.randint(1, widest)
        return self.choice([width for width in EDGE_WIDTHS if width <= widest][-7:])

    def pattern(self, width: int) -> int:
        """Often long runs of equal bits, so that any slice may be 0, -1, small or the most negative."""
        mean_run = self.pick(0, 0, 3, 10, 40)
        if mean_run == 0:
            return self.getrandbits(width)
        bits, bit = "", self.pick(0, 1)
        while len(bits) < width:
            bits += str(bit) * (1 if self.chance(0.3) else 1 + int(self.expovariate(1 / mean_run)))
            bit ^= 1
        return int(bits[:width], 2)
