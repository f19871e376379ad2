#!/usr/bin/env python3
"""Writes random gate-level netlists, and prints the time and memory until each gives its first result."""

import argparse
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from commands import BenchError, run
from tables import table

ROOT = Path(__file__).resolve().parent.parent
PORT_BITS = 32
GATES_PER_FLOP = 16
BLOCK_FLOPS = 16  # A block's gates lie between its flip-flops and those of the next block.

# Each kind's share of the gates, its inputs, and how a flat netlist spells it.
KINDS = {
    "INV": (2, "A", "not ({Y}, {A});"),
    "NAND2": (3, "AB", "nand ({Y}, {A}, {B});"),
    "NOR2": (2, "AB", "nor ({Y}, {A}, {B});"),
    "XOR2": (3, "AB", "xor ({Y}, {A}, {B});"),
    "AOI21": (1, "ABC", "assign {Y} = ~({A} & {B} | {C});"),
    "MUX2": (1, "ABS", "assign {Y} = {S} ? {B} : {A};"),
}
FLAT_FLOP = "always @(posedge clk or negedge rst_n) if (!rst_n) {Q} <= 0; else {Q} <= {D};"

LIBRARY = """primitive udp_dff (output reg q, input d, ck, rn);
  table
    0 r ? : ? : 0;  1 r 1 : ? : 1;  ? ? 0 : ? : 0;
    ? n ? : ? : -;  * ? ? : ? : -;  ? ? p : ? : -;
  endtable
endprimitive
primitive udp_mux (output y, input a, b, s);
  table
    0 ? 0 : 0;  1 ? 0 : 1;  ? 0 1 : 0;  ? 1 1 : 1;  0 0 ? : 0;  1 1 ? : 1;
  endtable
endprimitive
`celldefine
module INV (output Y, input A); not (Y, A); endmodule
module NAND2 (output Y, input A, B); nand (Y, A, B); endmodule
module NOR2 (output Y, input A, B); nor (Y, A, B); endmodule
module XOR2 (output Y, input A, B); xor (Y, A, B); endmodule
module AOI21 (output Y, input A, B, C); wire both; and (both, A, B); nor (Y, both, C); endmodule
module MUX2 (output Y, input A, B, S); udp_mux (Y, A, B, S); endmodule
module DFFR (output Q, input D, CK, RN); udp_dff (Q, D, CK, RN); endmodule
`endcelldefine
"""

BENCH = f"""module tb;
  reg clk = 0, rst_n = 0;
  reg [{PORT_BITS - 1}:0] in = 0;
  wire [{PORT_BITS - 1}:0] out;
  netlist dut (clk, rst_n, in, out);
  initial begin
    repeat (20) begin #5 clk = 1; #5 clk = 0; rst_n = 1; in = $random; end
    $display("%h", out);
    $finish;
  end
endmodule
"""


def netlist(gates: int, style: str) -> Iterator[str]:
    """Nearly every gate is read, and reaches an output. The two styles of one size are the same circuit."""
    dice = random.Random(gates)
    flops = gates // GATES_PER_FLOP // BLOCK_FLOPS * BLOCK_FLOPS
    kinds = [kind for kind, (share, _, _) in KINDS.items() for _ in range(share)]
    yield f"module netlist (input clk, rst_n, input [{PORT_BITS - 1}:0] in, output [{PORT_BITS - 1}:0] out);"
    for flop in range(flops):
        yield f"{'wire' if style == 'cells' else 'reg'} q{flop};"
    for first in range(0, flops, BLOCK_FLOPS):
        unread = [f"q{(first - 1 - i) % flops}" for i in range(BLOCK_FLOPS)]
        nets = [*unread, f"in[{dice.randrange(PORT_BITS)}]", *(f"q{dice.randrange(flops)}" for _ in range(4))]
        for gate in range(first * (GATES_PER_FLOP - 1), (first + BLOCK_FLOPS) * (GATES_PER_FLOP - 1)):
            kind = dice.choice(kinds)
            _, inputs, flat = KINDS[kind]
            pins = {pin: dice.choice(nets) for pin in inputs} | {"A": unread.pop(0), "Y": f"n{gate}"}
            yield f"wire n{gate};"
            connections = ", ".join(f".{pin}({net})" for pin, net in pins.items())
            yield f"{kind} g{gate} ({connections});" if style == "cells" else flat.format(**pins)
            nets.append(pins["Y"])
            unread.append(pins["Y"])
        for flop, data in enumerate(unread, first):
            cell = f"DFFR f{flop} (.D({data}), .CK(clk), .RN(rst_n), .Q(q{flop}));"
            yield cell if style == "cells" else FLAT_FLOP.format(Q=f"q{flop}", D=data)
    for bit in range(PORT_BITS):
        yield f"assign out[{bit}] = q{bit * flops // PORT_BITS};"
    yield "endmodule"


def write_sources(folder: Path, gates: int, style: str) -> list[str]:
    """Returns the arguments that name the netlist. The bench is `tb.v`."""
    name = f"{style}{gates}.v"
    with (folder / name).open("w") as file:
        file.writelines(f"{line}\n" for line in netlist(gates, style))
    (folder / "tb.v").write_text(BENCH)
    (folder / "library.v").write_text(LIBRARY)
    return [name, "-v", "library.v"]


def measure(verilane: Path, folder: Path, gates: int, styles: list[str]) -> Iterator[list[str]]:
    stimulus = ["--random", "--reset", "rst_n=0", "--cycles", "20", "--record-from", "0"]
    commands = {"run": stimulus, "sim": ["tb.v"]}
    results: dict[str, str] = {}
    for style in styles:
        sources = write_sources(folder, gates, style)
        for command, options in commands.items():
            with tempfile.TemporaryDirectory() as cache:
                done = run([verilane, command, *sources, *options], folder, {"VERILANE_CACHE": cache})
            if results.setdefault(command, done.output) != done.output:
                raise BenchError(f"the styles differ under {command}, with {gates} gates")
            costs = [f"{done.wall_seconds:.1f}", f"{done.cpu_seconds:.1f}", f"{done.peak_bytes / 1e9:.2f}"]
            yield [f"{gates:,}", style, command, *costs]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verilane", type=Path, default=ROOT / "build/bin/verilane")
    parser.add_argument("--gates", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--styles", nargs="+", choices=["flat", "cells"], default=["flat", "cells"])
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="only write the sources there")
    options = parser.parse_args()
    if options.write:
        for gates in options.gates:
            for style in options.styles:
                write_sources(options.write, gates, style)
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        try:
            rows = [
                row
                for gates in options.gates
                for row in measure(options.verilane.resolve(), Path(scratch), gates, options.styles)
            ]
        except BenchError as error:
            print(error, file=sys.stderr)
            return 1
    print(table(["Gates", "Style", "Command", "Seconds", "Processor seconds", "Peak GB"], rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
