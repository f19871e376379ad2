"""Checks a million vectors against a NumPy model, one in each lane. Run it with pytest."""

from pathlib import Path

import numpy as np
import verilane

VECTORS = 1_000_000
LOWEST, HIGHEST = -(2**31), 2**31 - 1


def test_a_million_vectors_match_the_model():
    random = np.random.default_rng(0)
    a, b = random.integers(-(2**15), 2**15, (2, VECTORS))
    c = random.integers(LOWEST, HIGHEST, VECTORS, endpoint=True)

    design = verilane.compile(Path(__file__).with_name("multiply_add.v"))
    simulator = verilane.Simulator(design, lanes=VECTORS)
    simulator.set("a", a)
    simulator.set("b", b)
    simulator.set("c", c)
    simulator.step(2)

    expected = np.clip(a * b + c, LOWEST, HIGHEST)
    assert LOWEST in expected and HIGHEST in expected
    np.testing.assert_array_equal(simulator.get("result").view(np.int32), expected)
