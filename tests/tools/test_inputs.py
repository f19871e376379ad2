"""Waveforms and images as other tools write them."""

import re
import unittest
from pathlib import Path

from user_case import UserCase

DATA = Path(__file__).with_name("data")

ROM = """module rom(input [2:0] a, output [31:0] q);
  reg [31:0] m[0:255];
`ifdef FILE
  initial $readmemh("m.hex", m);
`endif
  assign q = m[a];
endmodule
"""


def column(done):
    return [int(row.split(",")[-1], 16) for row in done.stdout.splitlines()[1:]]


class Harness(UserCase):
    SUMS = (3, 8, 8, 19, 32, 49)
    LATE = (0, 3, 8, 8, 19, 32)

    def replay(self, waves, *options):
        done = self.verilane("run", DATA / "acc.v", "--stimulus", self.write("in.vcd", waves), *options)
        return tuple(column(done)), [line.split(": ")[1] for line in done.stderr.splitlines()[:1]]

    def recorded(self, sums):
        """The harness's file, with these outputs."""
        head, *steps = (DATA / "same-edge.vcd").read_text().split("\n#")
        for cycle, total in enumerate(sums):
            steps[1 + 2 * cycle] += f"\nb{total:b} %"
        return "\n#".join([head, *steps])

    def test_the_recorded_outputs_tell_whether_inputs_came_before_the_edge(self):
        self.assertEqual(self.replay((DATA / "same-edge.vcd").read_text()), (self.SUMS, ["note"]))
        self.assertEqual(self.replay(self.recorded(self.SUMS), "--four-state"), (self.SUMS, ["note"]))
        self.assertEqual(self.replay(self.recorded(self.LATE)), (self.LATE, []))

    def test_outputs_of_another_design_leave_it_to_the_user(self):
        waves = self.recorded([1] * 6)
        self.assertEqual(self.replay(waves), (self.LATE, ["warning"]))
        self.assertEqual(self.replay(waves, "--vcd-inputs", "new"), (self.SUMS, []))
        self.assertEqual(self.replay(waves, "--vcd-inputs", "old"), (self.LATE, []))

    def test_the_trial_has_the_loaded_images_and_the_held_inputs(self):
        design = self.write(
            "scaled.v",
            """module acc(input clk, input en, input go, input [7:0] d, output reg [7:0] q = 0);
              reg [7:0] m[0:1];
              always @(posedge clk) if (en && go) q <= q + d * m[en];
            endmodule""",
        )
        options = ["--hold", "go=1", "--load", f"m={self.write('m.hex', '0 1')}"]
        done = self.verilane("run", design, "--stimulus", DATA / "same-edge.vcd", *options)
        self.assertEqual(tuple(column(done)), self.SUMS)

    def test_a_harness_may_name_its_model(self):
        self.assertEqual(self.replay(self.recorded(self.SUMS).replace("TOP", "dut")), (self.SUMS, ["note"]))

    def test_a_harness_may_have_traced_to_fst(self):
        waves = self.recorded(self.SUMS).replace("VerilatedVcd", "VerilatedFst")
        self.assertEqual(self.replay(waves), (self.SUMS, ["note"]))

    def test_a_bench_keeps_the_old_inputs_with_a_warning_if_only_the_new_fit(self):
        for sums, remarks in ((self.SUMS, ["warning"]), (self.LATE, []), ([1] * 6, [])):
            waves = self.recorded(sums).replace("VerilatedVcd", "Icarus")
            self.assertEqual(self.replay(waves), (self.LATE, remarks))


class Images(UserCase):
    def rom(self, *options):
        return self.verilane("run", self.write("rom.v", ROM), "--exhaustive", "--record-from", 0, *options)

    def test_an_elf_file_is_loaded_without_its_headers(self):
        program = [0x20000537, 0x00052583, 0x00158593, 0x00B52223, 0x6F, 0, 0, 0]
        self.assertEqual(column(self.rom("--load", f"m={DATA / 'high.elf'}")), program)
        stripped = bytearray((DATA / "high.elf").read_bytes())
        stripped[48:50] = bytes(2)  # Its count of sections.
        (self.folder / "stripped.elf").write_bytes(stripped)
        self.assertEqual(column(self.rom("--load", "m=stripped.elf")), program)

    def test_an_elf_file_whose_entries_overlap_is_refused(self):
        for size_at in (42, 46):  # Of a segment's entry, and of a section's.
            damaged = bytearray((DATA / "high.elf").read_bytes())
            damaged[size_at : size_at + 2] = bytes(2)
            (self.folder / "damaged.elf").write_bytes(damaged)
            run = ["run", self.write("rom.v", ROM), "--exhaustive", "--load", "m=damaged.elf"]
            self.assertIn("the ELF file is damaged", self.verilane(*run, status=2).stderr)

    def test_a_memory_that_gets_a_piece_of_anothers_program_is_named(self):
        design = self.write(
            "two.v",
            """module two #(parameter N = 0)(input [2:0] a, output [31:0] q);
              reg [31:0] rom[0:N - 1], ram[0:63];
              assign q = rom[a] + ram[a];
            endmodule""",
        )
        loads = [word for name in ("rom", "ram") for word in ("--load", f"{name}={DATA / 'high.elf'}")]
        run = ["run", design, "--exhaustive", *loads]
        self.assertRegex(self.verilane(*run, "-GN=4").stderr, r"'rom' and another .*\[image-shared\]")
        self.assertNotIn("image-shared", self.verilane(*run, "-GN=8").stderr)

    def test_readmemh_and_load_read_alike(self):
        for text, words, warning in (
            ("// table\r0a\r0x1b\r", [0xA, 0x1B], ""),
            ("", [0, 0], "[memory-file-short]"),
            ("@00000000\n37 05 00 20\n", [0x37, 5], "[memory-file-bytes]"),
        ):
            self.write("m.hex", text)
            for done in (self.rom("-DFILE"), self.rom("--load", "m=m.hex")):
                self.assertEqual(column(done)[:2], words)
                self.assertEqual("".join(re.findall(r"\[[\w-]+\]", done.stderr)), warning)

    def test_a_prefix_is_told_from_an_unknown_digit(self):
        for text, words in (
            ("0x12 0X0000123x", ["0x12", "0x123x"]),
            ("0x00000012 7", ["0x12", "0x7"]),
            ("0x12 7", ["0x0x12", "0x7"]),
            ("0xxxxxxx 0x345678", ["0x0xxxxxxx", "0x0x345678"]),  # As --dump and $writememh write them.
        ):
            self.write("m.hex", text)
            for source in (["-DFILE"], ["--load", "m=m.hex"]):
                rows = self.rom("--four-state", *source).stdout.splitlines()[1:3]
                self.assertEqual([row.split(",")[2] for row in rows], words)


if __name__ == "__main__":
    unittest.main()
