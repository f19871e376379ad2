"""A tiny RV32I assembler: `assemble.py firmware.s > firmware.hex` prints a memory image, a word a line."""

import re
import sys
from pathlib import Path

ORIGIN = 0x80
PREFETCH_WORDS = 8  # Cores fetch past the last instruction, and should find defined words there.

REGISTERS = (
    ["zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"]
    + [f"a{i}" for i in range(8)]
    + [f"s{i}" for i in range(2, 12)]
    + [f"t{i}" for i in range(3, 7)]
)

# Each instruction's funct3, plus 8 where bit 30 is set too.
ARITHMETIC = dict(add=0, sub=8, sll=1, slt=2, sltu=3, xor=4, srl=5, sra=13) | {"or": 6, "and": 7}
IMMEDIATES = dict(addi=0, slti=2, sltiu=3, xori=4, ori=6, andi=7)
SHIFTS = dict(slli=1, srli=5, srai=13)
LOADS = dict(lb=0, lh=1, lw=2, lbu=4, lhu=5)
STORES = dict(sb=0, sh=1, sw=2)
BRANCHES = dict(beq=0, bne=1, blt=4, bge=5, bltu=6, bgeu=7)
UPPER_OPCODES = dict(lui=0x37, auipc=0x17)


def bits(value: int, *ranges: tuple[int, int]) -> int:
    """The value's bit ranges, each (high, low), side by side with the first on top."""
    packed = 0
    for high, low in ranges:
        width = high - low + 1
        packed = packed << width | (value >> low) % (1 << width)
    return packed


def fit(value: int, width: int, signed: bool = True) -> int:
    low = -(1 << width - 1) if signed else 0
    if not low <= value < low + (1 << width):
        raise ValueError(f"{value} does not fit in {width} bits")
    return value % (1 << width)


def pack(opcode: int, rd: int, funct: int = 0, rs1: int = 0, rs2: int = 0, top: int = 0) -> int:
    """An instruction from its fields. `rd` and `rs2` may hold parts of an immediate, and so may `top`."""
    return top << 25 | funct >> 3 << 30 | rs2 << 20 | rs1 << 15 | funct % 8 << 12 | rd << 7 | opcode


def encode(words: list[str], address: int, labels: dict[str, int]) -> int:
    reg = REGISTERS.index
    match words:
        case [name, rd, rs1, rs2] if name in ARITHMETIC:
            return pack(0x33, reg(rd), ARITHMETIC[name], reg(rs1), reg(rs2))
        case [name, rd, rs1, value] if name in IMMEDIATES:
            return pack(0x13, reg(rd), IMMEDIATES[name], reg(rs1), fit(int(value, 0), 12))
        case [name, rd, rs1, value] if name in SHIFTS:
            return pack(0x13, reg(rd), SHIFTS[name], reg(rs1), fit(int(value, 0), 5, signed=False))
        case [name, rd, value, rs1] if name in LOADS:
            return pack(0x03, reg(rd), LOADS[name], reg(rs1), fit(int(value, 0), 12))
        case ["jalr", rd, value, rs1]:
            return pack(0x67, reg(rd), 0, reg(rs1), fit(int(value, 0), 12))
        case [name, rs2, value, rs1] if name in STORES:
            offset = fit(int(value, 0), 12)
            return pack(0x23, bits(offset, (4, 0)), STORES[name], reg(rs1), reg(rs2), bits(offset, (11, 5)))
        case [name, rs1, rs2, label] if name in BRANCHES:
            offset = fit(labels[label] - address, 13)
            low, high = bits(offset, (4, 1), (11, 11)), bits(offset, (12, 12), (10, 5))
            return pack(0x63, low, BRANCHES[name], reg(rs1), reg(rs2), high)
        case ["jal", rd, label]:
            offset = fit(labels[label] - address, 21)
            return bits(offset, (20, 20), (10, 1), (11, 11), (19, 12)) << 12 | pack(0x6F, reg(rd))
        case [name, rd, value] if name in UPPER_OPCODES:
            return fit(int(value, 0), 20, signed=False) << 12 | pack(UPPER_OPCODES[name], reg(rd))
    raise ValueError("not an RV32I instruction")


def assemble(path: Path) -> list[int]:
    """The memory's words from address 0."""
    labels: dict[str, int] = {}
    statements: list[tuple[int, list[str]]] = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        label, _, statement = line.partition("#")[0].rpartition(":")
        if label:
            labels[label.strip()] = ORIGIN + 4 * len(statements)
        if words := re.findall(r"[^\s,()]+", statement):
            statements.append((number, words))

    image = [0] * (ORIGIN // 4)
    for number, words in statements:
        try:
            image.append(encode(words, 4 * len(image), labels))
        except (KeyError, ValueError) as error:
            sys.exit(f"{path}:{number}: cannot assemble '{' '.join(words)}': {error}")
    return image + [0] * PREFETCH_WORDS


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for word in assemble(Path(sys.argv[1])):
        print(f"{word:08x}")
