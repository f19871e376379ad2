#!/usr/bin/env python3
"""Buries a spreading code in noise, and finds its phase with rtl/correlator.v."""

import random

from simulate import Simulator, confirm, pack, signed

SAMPLES = 5000

simulator = Simulator("correlator", "CHIPS", 1023)
chips = simulator.size
dice = random.Random(1)
code = [dice.choice([-1, 1]) for _ in range(chips)]
phase = dice.randrange(chips)
noisy = (0.4 * code[(phase + i) % chips] + dice.gauss(0, 3) for i in range(SAMPLES))
samples = [max(-8, min(7, round(value))) for value in noisy]

inputs = [{"load": 1, "code": pack([int(chip > 0) for chip in code], 1)}]
inputs += [{"load": 0, "valid": 1, "sample": sample} for sample in samples]
inputs += [{"valid": 0, "offset": offset} for offset in range(chips)]
sums = [signed(row["sum"], 24) for row in simulator.run(inputs, record_from=1 + SAMPLES)]

print(f"The code was sent from chip {phase}. The strongest lanes:")
for lane in sorted(range(chips), key=lambda lane: -sums[lane])[:5]:
    print(f"{lane:6} {sums[lane]:6} {'#' * (50 * sums[lane] // max(sums))}")
confirm(sums, [sum(code[(k + i) % chips] * sample for i, sample in enumerate(samples)) for k in range(chips)])
