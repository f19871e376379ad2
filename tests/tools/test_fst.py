"""Reads FST waveforms with Wellen, the reader of the viewer Surfer."""

import sys
import unittest

from user_case import UserCase, require

sys.path.insert(0, str(require("pywellen==0.25.7")))
import pywellen

BENCH = """`timescale 1ns / 10ps
module part(input clk); endmodule
module tb;
  logic clk = 0, line;
  logic [3:0] late;
  logic [129:0] wide;
  logic [8:0] ram[2:3];
  real level;
  event done;
  always #1 clk = !clk;
  for (genvar i = 0; i < 3; ++i) begin : g part u(clk); end
  initial begin
    $dumpfile("own.fst");
    $dumpvars(1, tb);
    #1 late = 4'b0z1x; line = 'z; wide = {1'b1, {64{1'bx}}, 1'b1, {64{1'bz}}};
    #1 late = 1; line = 1; ram[3] = 9'h101; level = -0.25; ->done;
    #1 $dumpoff;
    #1 $dumpon;
    repeat (300) #1 wide = {2'b10, $urandom, $urandom, $urandom, $urandom};
    $finish;
  end
endmodule
"""

DESIGN = """module top(input clk, input [69:0] a, output reg [69:0] q);
  reg [7:0] ram[0:3];
  always @(posedge clk) begin q <= q + a; ram[a[1:0]] <= a[9:2]; end
endmodule
"""


class Fst(UserCase):
    def changes(self, name, file_format):
        waves = pywellen.Waveform(str(self.folder / name))
        self.assertEqual(str(waves.file_format).lower(), file_format)
        signals = {(var.full_name, var.var_type, var.bitwidth): list(var.signal) for var in waves.all_vars()}
        return {"timescale": str(waves.timescale)} | signals

    def test_a_bench_gives_the_changes_of_its_vcd_file(self):
        self.write("tb.sv", BENCH)
        for states in ([], ["--four-state"]):
            self.verilane("sim", "tb.sv", *states, "--vcd", "a.vcd", "--fst", "a.fst")
            changes = self.changes("a.fst", "fst")
            self.assertEqual(changes, self.changes("a.vcd", "vcd"))
        self.assertEqual(changes["timescale"], "10ps")
        self.assertEqual(changes["tb.late", "Reg", 4], [(0, "xxxx"), (100, "0z1x"), (200, 1)])
        self.assertEqual(changes["tb.wide", "Reg", 130][1], (100, "1" + "x" * 64 + "1" + "z" * 64))
        own = self.changes("own.fst", "fst")
        self.assertEqual(own["tb.line", "Reg", 1], [(0, "x"), (100, "z"), (200, 1), (300, "x"), (400, 1)])

    def test_a_run_gives_the_changes_of_its_vcd_file(self):
        run = ["run", self.write("top.v", DESIGN), "--random", "--cycles", 200, "--vcd-window", "3:150"]
        for states in ([], ["--four-state"]):
            self.verilane(*run, *states, "--vcd", "a.vcd", "--fst", "waves")
            (self.folder / "waves").rename(self.folder / "b.fst")
            changes = self.changes("b.fst", "fst")
            self.assertEqual(changes, self.changes("a.vcd", "vcd"))
            self.assertEqual(changes["top.clk", "Wire", 1][:2], [(30, 0), (35, 1)])

    def test_the_ending_decides_the_format(self):
        self.verilane("run", self.write("top.v", DESIGN), "--cycles", 2, "--vcd", "a.fst", "--fst", "b.vcd")
        self.assertEqual(self.changes("a.fst", "fst"), self.changes("b.vcd", "vcd"))

    def test_changes_go_on_from_block_to_block(self):
        source = """module tb; bit [99999:0] wide; bit [9:0] count; bit once;
          initial begin once = 1; repeat (700) #1 wide[0] = ++count; $finish; end
        endmodule"""
        self.verilane("sim", self.write("tb.sv", source), "--fst", "a.fst")
        waves = pywellen.Waveform(str(self.folder / "a.fst"))
        signals = {var.name: var for var in waves.all_vars()}
        self.assertEqual(list(signals["count"].signal), [(time, time) for time in range(701)])
        self.assertEqual(list(signals["once"].signal), [(0, 1)])


if __name__ == "__main__":
    unittest.main()
