#!/usr/bin/env python3
"""Hides a damaged copy of a DNA read in a longer sequence, and finds it with rtl/edit_distance.v."""

import random

from simulate import Simulator, confirm, pack

simulator = Simulator("edit_distance", "LENGTH", 1024)
length = simulator.size
dice = random.Random(1)
pattern = dice.choices(range(4), k=length)
damaged = [base if dice.random() < 0.95 else dice.randrange(4) for base in pattern if dice.random() < 0.97]
text = dice.choices(range(4), k=length) + damaged + dice.choices(range(4), k=length)

inputs = [{"load": 1, "pattern": pack(pattern, 2)}]
inputs += [{"load": 0, "valid": 1, "letter": base} for base in text]
inputs += [{"valid": 0}] * length
distances = [row["distance"] for row in simulator.run(inputs, record_from=1) if row["ready"]]

print(f"The copy ends after base {length + len(damaged)} of {len(text)}.")
print(f"The best match ends after base {distances.index(min(distances)) + 1}, with {min(distances)} edits.")

expected = []
column = list(range(length + 1))
for base in text:
    previous, column = column, [0]
    for k, wanted in enumerate(pattern):
        column.append(min(previous[k] + (base != wanted), previous[k + 1] + 1, column[k] + 1))
    expected.append(column[-1])
confirm(distances, expected)
