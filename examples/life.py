#!/usr/bin/env python3
"""Grows the R-pentomino on rtl/life.v, and draws what it has become."""

from collections import Counter

from simulate import Simulator, confirm

simulator = Simulator("life", "SIZE", 128)
size = simulator.size
generations = 4 * size
start = {(size // 2 + x, size // 2 + y) for x, y in [(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)]}

inputs = [{"load": 1, "new_row": sum(1 << x for x, y in start if y == row)} for row in range(size)]
inputs += [{"load": 0, "run": 1}] * generations
inputs += [{"run": 0, "row": row} for row in range(size)]
rows = simulator.run(inputs, record_from=size + generations)
alive = {(x, y) for y, row in enumerate(rows) for x in range(size) if row["row_cells"] >> x & 1}

print(f"After {generations} generations, {len(alive)} cells live:")
for y in range(0, size, 2):
    print("".join(" ▀▄█"[((x, y) in alive) + 2 * ((x, y + 1) in alive)] for x in range(size)).rstrip())

model = start
for _ in range(generations):
    near = Counter(((x + i) % size, (y + j) % size) for x, y in model for i in (-1, 0, 1) for j in (-1, 0, 1))
    model = {cell for cell, count in near.items() if count == 3 or (count == 4 and cell in model)}
confirm(alive, model)
