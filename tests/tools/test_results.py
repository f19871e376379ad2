"""Slips on the command line must lose no file."""

import os
import re
import unittest
from unittest import mock

from user_case import UserCase

RAM = """module ram(input clk, output [7:0] q);
  reg [7:0] m[0:1];
  reg a = 0;
  always @(posedge clk) begin m[a] <= 8'hff; a <= !a; end
  assign q = m[a];
endmodule
"""


class Results(UserCase):
    def refused(self, kept, *words):
        before = (self.folder / kept).read_text()
        self.assertIn("[conflicting-options]", self.verilane(*words, status=2).stderr)
        self.assertEqual((self.folder / kept).read_text(), before)

    def test_no_option_that_writes_a_file_takes_a_source_for_its_name(self):
        self.write("ram.v", RAM)
        self.write("other.v", "module other; endmodule")
        for command in ("run", "sim"):
            usage = self.verilane(command, "--help").stdout
            options = re.findall(r"(--[\w-]+) FILE\S*\s+(?:Write|Count)", usage)
            self.assertLessEqual({"--vcd", "--fst", "--junit", "--report"}, set(options))
            for option in options:
                self.refused("other.v", command, "ram.v", option, "other.v")
        self.refused("ram.v", "run", "ram.v", "--cycles", 1, "--vcd", "-DFIXED")

    def test_a_source_of_any_name_is_kept_and_an_earlier_result_replaced(self):
        run = ["run", self.write("ram.v", RAM), "--cycles", 1, "--vcd"]
        for name in ("checks.sva", "netlist.vo", "cells"):
            self.refused(self.write(name, "// Cells.\r\nmodule other;\r\nendmodule"), *run, name)
        for _ in range(2):
            self.verilane(*run, "waves")

    def test_a_batch_script_without_srun_writes_the_whole_job(self):
        run = ["run", self.write("ram.v", RAM), "--random", "--lanes", 8, "--cycles", 1, "--shard", "auto"]
        with mock.patch.dict(os.environ, SLURM_JOB_ID="1", SLURM_PROCID="0", SLURM_NTASKS="8"):
            self.assertIn("[no-srun]", self.verilane(*run, "--out", "rows.csv").stderr)
        self.assertEqual(len((self.folder / "rows.csv").read_text().splitlines()), 1 + 8)

    def test_lists_and_mapped_files_are_inputs(self):
        self.write("list", self.write("tb.v", "module tb; initial $finish; endmodule"))
        self.refused("list", "sim", "-f", "list", "--junit", "list")
        self.refused("list", "run", "-f", "list", "--cycles", 1, "--junit", "list")
        self.refused(self.write("a.txt", "1"), "sim", "tb.v", "--map", "in=*.txt", "--summary", "a.txt")

    def test_a_dump_replaces_no_image_that_is_loaded(self):
        run = ["run", self.write("ram.v", RAM), "--cycles", 2, "--dump", "m=."]
        self.write("m.0.hex", "1 2")
        self.refused("m.0.hex", *run, "--load", "m=m.0.hex")
        self.refused("m.0.hex", *run, "--load", "m=*.hex")
        self.verilane(*run, "--load", "m=" + self.write("m.1.hex", "1 2"))
        self.assertEqual((self.folder / "m.0.hex").read_text(), "ff\nff\n")

    def test_a_replaced_file_keeps_its_mode(self):
        rows = self.folder / self.write("rows.csv", "")
        rows.chmod(0o604)
        self.verilane("run", self.write("ram.v", RAM), "--cycles", 1, "--out", rows)
        self.assertTrue(rows.read_text().startswith("cycle,q\n"))
        self.assertEqual(os.stat(rows).st_mode & 0o777, 0o604)


if __name__ == "__main__":
    unittest.main()
