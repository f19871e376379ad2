"""SERV, synthesized by Yosys to two of its cell libraries, against its RTL and against Icarus."""

import sys
import unittest

from cell_libraries import LIBRARIES, SERV, STIMULUS, synthesize
from commands import BenchError
from designs import BENCH
from prepare import find_tool, install_cores
from user_case import UserCase

SKIPPED = 77
CORES = BENCH.parent / ".tools/cores"
YOSYS = find_tool("yosys")
IN_FOUR_STATES = ["--top", SERV.top, *STIMULUS, "--four-state", "--cycles", 1000, "--record-from", 0]


class CellLibraries(UserCase):
    def test_each_netlist_matches_its_rtl_and_icarus(self) -> None:
        rtl = [*SERV.source_arguments(CORES), "--top", SERV.top]
        for library in LIBRARIES:
            with self.subTest(library.name):
                design = synthesize(YOSYS, library, CORES, self.folder)
                job = [*STIMULUS, "--cycles", 3000]
                done = self.verilane("equiv", *rtl, *job, "--against", *design, "--against-top", SERV.top)
                self.assertIn("no difference in 3000 vectors", done.stdout)
                ours, icarus = (
                    self.verilane("run", *design, *IN_FOUR_STATES, "--backend", backend).stdout
                    for backend in ("interp", "icarus")
                )
                self.assertEqual(ours, icarus)
                self.assertGreater(len({row.split(",", 1)[1] for row in ours.split()}), 10)


if __name__ == "__main__":
    try:
        install_cores([SERV], CORES)
    except BenchError:
        sys.exit(SKIPPED)
    if YOSYS is None or find_tool("iverilog") is None:
        sys.exit(SKIPPED)
    unittest.main()
