"""Options as Verilator and Icarus spell them."""

import unittest

from user_case import UserCase

BENCH = """module tb #(parameter W = 0);
  `include "h.vh"
  part p();
`ifdef ON
  initial #2 $display("%0d %0d %0d %0t", W, `H, `N + 1, $time);
`endif
endmodule
module other; initial $display("other"); endmodule
module unused; initial $display("unused"); endmodule
"""


class CommandLines(UserCase):
    def setUp(self):
        super().setUp()
        for folder in ("rtl", "inc"):
            (self.folder / folder).mkdir()
        self.write("rtl/tb.v", BENCH)
        self.write("inc/h.vh", "`define H 1")
        self.write("inc/part.v", "module part; endmodule")
        self.sim = ["sim", "rtl/tb.v", "+incdir+inc", "+define+ON"]

    def test_verilators_options_are_taken_or_left(self):
        options = ["--binary", "-Wall", "-Wno-fatal", "-sv", "--Mdir", "obj", "-j", 0, "--top-module", "tb"]
        done = self.verilane(*self.sim, *options, "--timescale", "1ns/10ps", "-GW=0x10", "-DN=4")
        self.assertEqual(done.stdout, "16 1 5 200\n")
        self.assertNotIn("verilator-differs", done.stderr)
        for unknown in ("--bbox-sys", "-junit", "-o", "--timescale-override"):
            self.assertIn("[unknown-option]", self.verilane(*self.sim, unknown, "x", status=2).stderr)

    def test_icarus_names_several_tops(self):
        done = self.verilane(*self.sim, "-g2012", "-stb", "-s", "other", "-Ptb.W=3", "-DN=4")
        self.assertEqual(done.stdout, "other\n3 1 5 2\n")

    def test_what_verilator_reads_otherwise_keeps_its_meaning_with_a_warning(self):
        self.write("rtl/h.vh", "`define H 2")
        done = self.verilane(*self.sim, "--top", "tb", "-GW=010", "+define+N")
        self.assertEqual(done.stdout, "10 2 2 2\n")
        warnings = [line for line in done.stderr.splitlines() if line.endswith("[verilator-differs]")]
        for warning, part in zip(warnings, ("W=010", "'inc/h.vh' for Verilator", "macro N"), strict=True):
            self.assertIn(part, warning)

    def test_a_new_module_in_an_include_folder_is_noticed(self):
        run = ["run", self.write("top.v", "module top(output [3:0] q); leaf l(q); endmodule"), "--cycles", 1]
        for folder, value in (("inc", 1), ("rtl", 2)):
            self.write(f"{folder}/leaf.v", f"module leaf(output [3:0] q); assign q = {value}; endmodule")
            self.assertEqual(self.verilane(*run, "+incdir+rtl+inc").stdout, f"cycle,q\n0,0x{value}\n")


if __name__ == "__main__":
    unittest.main()
