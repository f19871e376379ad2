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
        for unknown in ("--clk", "-junit", "-o", "--timescale-override"):
            self.assertIn("[unknown-option]", self.verilane(*self.sim, unknown, "x", status=2).stderr)

    def test_a_vhdl_file_is_refused_as_one(self):
        source = self.write("part.VHD", "entity part is end;")
        self.assertIn("VHDL is not supported", self.verilane(*self.sim, source, status=2).stderr)

    def test_a_syntax_error_in_system_verilog_named_as_verilog_is_reported(self):
        for unit in ("package", "interface", "program"):
            source = self.write("typo.v", f"{unit} p; end{unit}\nmodule z; wire = ; endmodule")
            self.assertIn("typo.v:2:", self.verilane("sim", source, status=2).stderr)

    def test_a_fault_in_a_files_own_choice_of_keywords_is_reported(self):
        source = self.write("own.v", '`begin_keywords "VAMS-2.3"\nmodule z; endmodule\n`end_keywords\n')
        self.assertIn("own.v:1:", self.verilane("sim", source, status=2).stderr)

    def test_icarus_names_several_tops(self):
        done = self.verilane(*self.sim, "-g2012", "-stb", "-s", "other", "-Ptb.W=3", "-DN=4")
        self.assertEqual(done.stdout, "other\n3 1 5 2\n")
        done = self.verilane(*self.sim, "--top", "tb", "--top", "other", "-DN=4")
        self.assertEqual(done.stdout, "other\n0 1 5 2\n")

    def test_a_parameter_may_be_large_but_must_be_a_tops(self):
        sim = [*self.sim, "--top", "tb", "-DN=4"]
        for option in ("-GW=2147483648", "-Ptb.W=2147483648"):
            self.assertEqual(self.verilane(*sim, option).stdout, "2147483648 1 5 2\n")
        self.assertIn("'part', which is no top", self.verilane(*sim, "-Ppart.W=3", status=2).stderr)

    def test_a_misspelt_option_or_a_module_that_verilator_finds_elsewhere_is_named(self):
        self.write("rtl/part.v", "module part; wire other; endmodule")
        said = self.verilane(*self.sim, "--top", "tb", "-DN=4", "-y", "rtl", "+defien+X").stderr
        self.assertIn("'+defien+X' is no option here", said)
        self.assertIn("Verilator would read 'inc/part.v'", said)

    def test_no_result_replaces_a_file_that_the_bench_or_the_user_needs(self):
        self.write("tb.v", 'module tb; reg [7:0] m[0:0]; initial $readmemh("words.txt", m); endmodule')
        for name in ("words.txt", "netlist.vg"):
            self.verilane("sim", "tb.v", "--vcd", self.write(name, "12"), status=2)
            self.assertEqual((self.folder / name).read_text(), "12")

    def test_what_verilator_reads_otherwise_keeps_its_meaning_with_a_warning(self):
        self.write("rtl/h.vh", "`define H 2")
        done = self.verilane(*self.sim, "--top", "tb", "-GW=010", "+define+N")
        self.assertEqual(done.stdout, "10 2 2 2\n")
        warnings = [line for line in done.stderr.splitlines() if line.endswith("[verilator-differs]")]
        for warning, part in zip(warnings, ("W=010", "'inc/h.vh' for Verilator", "macro N"), strict=True):
            self.assertIn(part, warning)

    def test_other_endings_and_includes_inside_a_line_are_compared_too(self):
        self.write("rtl/h.vh", "`define H 2")
        self.write("rtl/leaf.v", "module leaf; endmodule")
        self.write("inc/leaf.sv", "module leaf; wire w; endmodule")
        self.write("rtl/top.v", '`ifndef H `include "h.vh" `endif\nmodule top; leaf l(); endmodule')
        warnings = self.verilane("sim", "rtl/top.v", "+incdir+inc", "-y", "rtl").stderr
        self.assertIn("would read 'inc/leaf.sv'", warnings)
        self.assertIn("'inc/h.vh' for Verilator", warnings)

    def test_the_second_design_of_equiv_gets_its_warnings(self):
        self.write(
            "a.v", "module a #(W = 1)(input i, output o); assign o = i `ifdef N & `N `endif; endmodule"
        )
        done = self.verilane(
            "equiv", "a.v", "--exhaustive", "--against-param", "W=010", "--against-define", "N"
        )
        self.assertEqual(done.stderr.count("[verilator-differs]"), 2)

    def test_icarus_would_include_from_the_working_directory_first(self):
        self.write("h.vh", "`define H 3")
        self.write("a.scr", "+incdir+inc\n+define+ON\n+define+N\nrtl/tb.v\n")
        done = self.verilane("sim", "-c", "a.scr", "-stb")
        self.assertEqual(done.stdout, "0 1 2 2\n")
        self.assertRegex(done.stderr, r"'h.vh' for Icarus \[icarus-differs\]")
        self.assertNotIn("Verilator", done.stderr)

    def test_icarus_spells_libraries_and_the_time_scale(self):
        self.write("rtl/leaf.lib", 'module leaf; initial #1 $display("%0t", $time); endmodule')
        self.write("top.v", "module top; leaf l(); endmodule")
        for library in ("-l rtl/leaf.lib", "+libdir+rtl -Y .lib"):
            done = self.verilane("sim", "top.v", *library.split(), "+timescale+1ns/100ps")
            self.assertEqual(done.stdout, "10\n")

    def test_each_tools_option_leaves_out_assertions(self):
        sim = ["sim", self.write("top.sv", "module top; initial assert (0); endmodule")]
        self.verilane(*sim, status=1)
        for option in ("--no-assert", "-gno-assertions"):
            self.verilane(*sim, option)

    def test_a_new_module_in_an_include_folder_is_noticed(self):
        run = ["run", self.write("top.v", "module top(output [3:0] q); leaf l(q); endmodule"), "--cycles", 1]
        for folder, value in (("inc", 1), ("rtl", 2)):
            self.write(f"{folder}/leaf.v", f"module leaf(output [3:0] q); assign q = {value}; endmodule")
            self.assertEqual(self.verilane(*run, "+incdir+rtl+inc").stdout, f"cycle,q\n0,0x{value}\n")


if __name__ == "__main__":
    unittest.main()
