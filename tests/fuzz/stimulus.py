"""The inputs of a run, as files and as options of the verilane command."""

from pathlib import Path

from .design import DATA_BITS
from .dice import Dice

CLOCK_OPTIONS = ["--clock", "clk", "--clock", "clk2:2", "--clock", "clk3:3"]
LANES = 5
HELD_CYCLES = 1030  # A segment gets a kernel of its own from 1024.


def write_phase(file: Path, columns: dict[str, list[int]]) -> list[str]:
    rows = (",".join(map(hex, row)) for row in zip(*columns.values(), strict=True))
    file.write_text("\n".join((",".join(columns), *rows)) + "\n")
    return ["--stimulus", file.name]


def flips(dice: Dice, cycles: int, probability: float) -> list[int]:
    return [int(dice.chance(probability)) for _ in range(cycles)]


def data(dice: Dice, cycles: int) -> dict[str, list[int]]:
    return {port: [dice.pattern(DATA_BITS) for _ in range(cycles)] for port in "ab"}


def write_mixed(folder: Path, seed: int) -> list[str]:
    """Awkward values in all lanes alike, then random ones that set the lanes apart."""
    dice, cycles = Dice(seed), 40
    columns = data(dice, cycles) | {
        "rst": flips(dice, cycles, 0.1),
        "rst_n": flips(dice, cycles, 0.9),
        "go": [0, 0] + [1] * (cycles - 2),
        "tick": flips(dice, cycles, 0.5),
        "valid": flips(dice, cycles, 0.6),
    }
    options = [*CLOCK_OPTIONS, "--sample", dice.pick("after-edge", "before-edge")]
    options += ["--random", "--seed", str(seed), "--lanes", str(LANES), "--cycles", str(cycles + 10)]
    options += ["--weight", "rst=0.1", "--weight", "rst_n=0.9", "--range", "go=1:1"]
    return options + write_phase(folder / "mixed.csv", columns)


def write_stream(folder: Path, seed: int, cycles: int = HELD_CYCLES) -> list[str]:
    """A load, a long segment with `load` low and nothing recorded, and a few recorded cycles."""
    dice = Dice(seed)
    loading = write_phase(folder / "load.csv", data(dice, 3) | {"load": [0, 1, 0], "valid": [1, 1, 1]})
    cycles += dice.randrange(300)
    options = [*loading, "--random", "--seed", str(seed), "--range", "load=0:0"]
    options += ["--hold", "valid=1"] if dice.chance(0.7) else ["--weight", "valid=0.8"]
    return [*options, "--lanes", "1", "--record-from", str(cycles), "--cycles", str(cycles + 12)]


def add_unknowns(folder: Path, options: list[str]) -> list[str]:
    """Puts x and z into the data of some rows of the stimulus file."""
    file, dice = folder / options[options.index("--stimulus") + 1], Dice(0)
    header, *rows = file.read_text().splitlines()
    for i, row in enumerate(rows):
        cells, share = row.split(","), dice.pick(0, 0, 0.01, 0.05, 0.5)
        for column in range(2):
            bits = f"{int(cells[column], 16):0{DATA_BITS}b}"
            cells[column] = "0b" + "".join(dice.pick(*"xxz") if dice.chance(share) else bit for bit in bits)
        rows[i] = ",".join(cells)
    file.write_text("\n".join((header, *rows, "")))
    return ["--four-state"]
