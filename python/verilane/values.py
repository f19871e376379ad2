"""Between what users pass and the arrays that the native module takes."""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from verilane.errors import input_error

Values: TypeAlias = int | np.integer[Any] | np.bool_ | Sequence["Values"] | NDArray[Any]
Unsigned: TypeAlias = NDArray[np.unsignedinteger[Any]]

WORD_BITS = 64


def to_array(values: Values, width: int, name: str) -> NDArray[np.integer[Any]]:
    """Python's integers are whole values at any width. A wide array has its axis of words already."""
    if type(values) is int and 0 <= values < 1 << WORD_BITS:
        return np.array(values, np.uint64)
    # NumPy would turn a list that mixes negative and large integers into floats.
    array = np.asarray(values) if hasattr(values, "__array__") else np.array(values, object)
    if array.dtype == object:
        return _from_ints(array, width, name)
    if array.dtype == bool:
        array = array.astype(np.uint8)
    if array.dtype.kind not in "iu":
        raise input_error("bad-value", f"'{name}' takes integers, not {array.dtype}")
    return np.require(array, array.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED"])


def to_ints(words: Unsigned) -> NDArray[np.object_]:
    """Joins the last axis of a signal of over 64 bits into Python's integers."""
    weights = np.array([1 << WORD_BITS * i for i in range(words.shape[-1])], object)
    return np.asarray((words.astype(object) * weights).sum(axis=-1), object)


def _from_ints(array: NDArray[Any], width: int, name: str) -> NDArray[np.uint64]:
    words = -(-width // WORD_BITS)
    data = bytearray()
    for item in array.flat:
        try:
            value = operator.index(int(item) if isinstance(item, np.bool_) else item)
        except TypeError:
            raise input_error("bad-value", f"'{name}' takes integers, not {type(item).__name__}") from None
        if not -(1 << width - 1) <= value < 1 << width:
            raise input_error("value-too-wide", f"{value:#x} does not fit the {width} bits of '{name}'")
        data += (value % (1 << width)).to_bytes(8 * words, "little")
    return np.frombuffer(data, np.uint64).reshape(array.shape if words == 1 else (*array.shape, words))
