#!/usr/bin/env python3
"""Multiplies two matrices of signed bytes with rtl/matrix_unit.v."""

import random

from simulate import Simulator, confirm, pack, signed

VECTORS = 200

simulator = Simulator("matrix_unit", "SIZE", 32)
size = simulator.size
sum_bits = 16 + (size - 1).bit_length()
dice = random.Random(1)
weights = [dice.choices(range(-128, 128), k=size) for _ in range(size)]
vectors = [dice.choices(range(-128, 128), k=size) for _ in range(VECTORS)]

inputs = [{"load": 1, "weights": pack(row, 8)} for row in reversed(weights)]
for cycle in range(VECTORS + 2 * size):
    skewed = [vectors[cycle - y][y] if 0 <= cycle - y < VECTORS else 0 for y in range(size)]
    inputs.append({"load": 0, "activations": pack(skewed, 8)})
rows = simulator.run(inputs, record_from=2 * size - 1)
products = [
    [signed(rows[i + x]["results"] >> x * sum_bits, sum_bits) for x in range(size)] for i in range(VECTORS)
]

print(f"A corner of the {VECTORS} x {size} product:")
for product in products[:4]:
    print("".join(f"{value:9}" for value in product[:8]))
confirm(products, [[sum(v[y] * weights[y][x] for y in range(size)) for x in range(size)] for v in vectors])
