"""In a large netlist most cells are copies of one that slang has read. They must behave as that would."""

import unittest
from pathlib import Path

from user_case import UserCase

DATA = Path(__file__).resolve().parents[1] / "data/netlists"

# Nothing instantiates it, so it makes the sources large at no cost.
BALLAST = "module few;\n" + "".join(f"KEEP k{i}();\n" for i in range(250)) + "endmodule\n"
BALLAST += "module many;\n" + "".join(f"few f{i}();\n" for i in range(250)) + "endmodule\n"
CELLS = DATA / "odd_cells.v"
RUN = ["run", CELLS, "--top", "netlist", "--random", "--cycles", 200, "--record-from", 0]
SIM = ["sim", CELLS, "--top", "tb"]


class LargeNetlists(UserCase):
    def test_copies_give_what_instances_give(self) -> None:
        for command in (RUN, SIM, [*RUN, "--four-state"], [*SIM, "--four-state"]):
            whole = self.verilane(*command)
            merged = self.verilane(*command, "-v", self.write("ballast.v", BALLAST))
            self.assertEqual(
                (whole.stderr.count("[cells-merged]"), merged.stderr.count("[cells-merged]")), (0, 1)
            )
            self.assertGreater(len(set(whole.stdout.split())), 100)
            self.assertEqual(merged.stdout, whole.stdout)

    def test_registers_keep_their_names_and_inner_nets_lose_them(self) -> None:
        large = [*RUN, "-v", self.write("ballast.v", BALLAST)]
        watches = ["--watch", "f1.Q", "--watch", "named.both"]
        self.assertEqual(self.verilane(*large, *watches).stdout, self.verilane(*RUN, *watches).stdout)
        self.verilane(*RUN, "--watch", "a1.both")
        self.assertIn("[unknown-signal]", self.verilane(*large, "--watch", "a1.both", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
