"""SERV's own core files, under FuseSoC itself."""

import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from user_case import UserCase, require

ROOT = Path(__file__).resolve().parents[2]
FUSESOC = require("fusesoc==2.4.7 edalize==0.6.8", with_dependencies=True)
SERV = require("pythondata-cpu-serv==1.2.0.post146") / "pythondata_cpu_serv/verilog"

# SERV's bench depends on this core, which lies in a library on the web.
UTILITIES = """CAPI=2:
name: ::vlog_tb_utils:1.1
filesets:
  sources: {files: [vlog_tb_utils.v], file_type: verilogSource}
targets:
  default: {filesets: [sources], parameters: [timeout]}
parameters:
  timeout: {datatype: int, paramtype: plusarg}
"""

CORE = """CAPI=2:
name: ::words:1
filesets:
  sources:
    files: [tb.sv, words.svh: {is_include_file: true}, twice.c: {file_type: cSource}]
    file_type: systemVerilogSource
targets:
  sim:
    filesets: [sources]
    flow: sim
    flow_options: {tool: verilane, timescale: 1ns/1ps}
    parameters: [TEXT, WIDE=true, more, slow=false]
    toplevel: tb
parameters:
  TEXT: {datatype: str, paramtype: vlogparam}
  WIDE: {datatype: bool, paramtype: vlogdefine}
  more: {datatype: int, paramtype: plusarg}
  slow: {datatype: bool, paramtype: plusarg}
"""

BENCH = """module tb #(parameter TEXT = "");
  `include "words.svh"
  int more, slow = 1;
  initial if (!$value$plusargs("slow=%d", slow) || slow) $fatal(1, "a false plusarg is lost");
  initial #1 if ($value$plusargs("more=%d", more))
    $display("<%0s %0d %0d %0t>", TEXT, `WIDE, twice(more), $time);
endmodule
"""

FIRMWARE = SERV / "sw/zephyr_hello.hex"
TIMEOUT = 3_000_000


class FuseSoc(UserCase):
    def setUp(self):
        super().setUp()
        (self.folder / "site/edalize/tools").mkdir(parents=True)
        for source, installed in (("legacy_tool", "verilane"), ("flow_tool", "tools/verilane")):
            shutil.copy(
                ROOT / f"python/edalize_back_end/{source}.py", self.folder / f"site/edalize/{installed}.py"
            )
        shutil.copy(ROOT / "bench/designs/benches/vlog_tb_utils.v", self.folder)
        self.write("utilities.core", UTILITIES)

    def fusesoc(self, *words, status=0):
        environment = os.environ | {
            "PYTHONPATH": f"{FUSESOC}:{self.folder / 'site'}",
            "PATH": f"{Path(os.environ['VERILANE_PROGRAM']).parent}:{os.environ['PATH']}",
            **{f"XDG_{kind}_HOME": str(self.folder / "home") for kind in ("CACHE", "CONFIG", "DATA")},
        }
        command = [
            sys.executable,
            "-m",
            "fusesoc.main",
            "--cores-root=.",
            f"--cores-root={SERV}",
            "run",
            *words,
        ]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout[-2000:] + done.stderr[-2000:])
        return done.stdout

    def test_a_cores_own_sim_target_runs_on_many_seeds(self):
        sim = ["--target=sim", "--tool=verilane", "servant", f"--firmware={FIRMWARE}", f"--timeout={TIMEOUT}"]
        self.assertIn("2 passed", self.fusesoc(*sim, "--seeds=2", "--verilane_options=--pass-text **"))

    def test_the_lists_for_icarus_and_verilator_run_as_they_are(self):
        self.fusesoc("--setup", "--work-root=icarus", "--target=sim", "servant", "--memsize=16384")
        self.fusesoc("--setup", "--work-root=verilator", "--target=verilator_tb", "servant")
        root = self.folder
        self.folder = root / "icarus"
        (commands,) = self.folder.glob("*.scr")
        done = self.verilane(
            "sim", "-f", commands, "-sservant_tb", f"+firmware={FIRMWARE}", f"+timeout={TIMEOUT}"
        )
        self.assertIn("**", done.stdout)
        self.folder = root / "verilator"
        (arguments,) = self.folder.glob("*.vc")
        done = self.verilane("run", "-f", arguments, "--reset", "wb_rst", "--cycles", 10)
        self.assertEqual(len(done.stdout.splitlines()), 11)
        self.assertRegex(done.stderr, r"servant_tb.cpp: note: .*\[file-skipped\]")

    def test_the_sim_flow_passes_parameters_as_text_and_reports_failures(self):
        self.write("words.core", CORE)
        self.write("tb.sv", BENCH)
        self.write("words.svh", 'import "DPI-C" pure function int twice(int a);')
        self.write("twice.c", "int twice(int a) { return 2 * a; }")
        sim = ["--target=sim", "words", "--TEXT=it's $HOME; #1", "--more=4"]
        self.assertIn("<it's $HOME; #1 1 8 1000>", self.fusesoc(*sim))
        self.assertIn(
            "3 failed", self.fusesoc(*sim, "--seeds=3", "--verilane_options=--fail-text=HOME", status=1)
        )


if __name__ == "__main__":
    unittest.main()
