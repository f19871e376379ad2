"""Fault campaigns on gates and on memories."""

import json
import random
import re
import unittest

from netlists import write_sources
from user_case import UserCase

GATES = {"and": all, "or": any, "xor": lambda bits: sum(bits) % 2 == 1}
INPUTS = 5

RAM = """module ram(input clk, output reg [1:0] q = 0);
  reg [1:0] words [4:19];
  reg [2:0] step = 0;
  always @(posedge clk) begin
    step <= step + 1;
    if (step < 2) words[4 + step] <= 2'b01;
    q <= words[2 + step];
  end
endmodule
"""


class Faults(UserCase):
    def outcomes(self, name: str = "f.csv") -> dict[str, str]:
        return dict(line.split(",") for line in (self.folder / name).read_text().split()[1:])

    def test_collapsed_faults_have_the_outcomes_that_each_has_alone(self) -> None:
        dice = random.Random(1)
        nets = [f"i{i}" for i in range(INPUTS)]
        gates = []
        for number in range(60):
            kind = dice.choice(["and", "nand", "or", "nor", "xor"])
            gates.append((f"n{number}", kind, dice.sample(nets[-8:], 2)))
            nets.append(f"n{number}")
        rows = [[dice.random() < 0.5 for _ in range(INPUTS)] for _ in range(3)]

        def outputs(fault: str) -> list[bool]:
            seen = []
            for row in rows:
                values = dict(zip(nets, row, strict=False))

                def put(net: str, value: bool, values: dict[str, bool] = values) -> None:
                    values[net] = fault.endswith("1") if fault[:-2] == net else value

                for net, kind, (a, b) in gates:
                    put(f"g{net}.A", values[a])
                    put(f"g{net}.B", values[b])
                    result = GATES[kind.removeprefix("n")]([values[f"g{net}.A"], values[f"g{net}.B"]])
                    put(f"g{net}.Y", result != kind.startswith("n"))
                    put(net, values[f"g{net}.Y"])
                seen += [values[net] for net in nets[-12::4]]
            return seen

        inputs = ", ".join(nets[:INPUTS])
        text = f"module top(input {inputs}, output {', '.join(nets[-12::4])});\n"
        text += "".join(f"{kind}2 g{net}({net}, {a}, {b});\n" for net, kind, (a, b) in gates) + "endmodule\n"
        for kind in {kind for _, kind, _ in gates}:
            text += f"module {kind}2(output Y, input A, B); {kind} (Y, A, B); endmodule\n"
        csv = "".join(",".join(str(int(bit)) for bit in row) + "\n" for row in rows)
        job = ["faults", self.write("top.v", text), "--stimulus", self.write("in.csv", f"{inputs}\n{csv}")]
        done = self.verilane(*job, "--summary", "f.csv", "--report", "r.json")

        outcomes = self.outcomes()
        shown = {fault for fault in outcomes if outputs(fault) != outputs("")}
        self.assertEqual(len(outcomes), 60 * 4 * 2)
        self.assertEqual({fault for fault, outcome in outcomes.items() if outcome == "corrupted"}, shown)
        self.assertIn(
            f"fault coverage: {len(shown) * 10000 // 480 / 100:.2f}% ({len(shown)} of 480", done.stdout
        )
        self.assertEqual(json.loads((self.folder / "r.json").read_text())["covered"], len(shown))
        self.assertLess(len(done.stdout.splitlines()), 10)
        self.assertLess(int(re.findall(r"ran (\d+) lanes for 480 faults", done.stderr)[0]), 240)

    def test_dropping_faults_early_changes_no_outcome(self) -> None:
        """A shard has too few lanes for short rounds to pay. Stuck clock pins are among the faults."""
        sources = write_sources(self.folder, 512, "cells")
        job = ["faults", *sources, "--random", "--weight", "in=0.001", "--hold", "rst_n=1", "--cycles", 2**15]
        job += ["--sites", "g*.*", "--sites", "f*.CK", "--kernels", "planes"]
        whole = self.verilane(*job, "--summary", "f.csv", "--report", "f.json")
        self.assertGreater(int(re.findall(r"ran (\d+) lanes", whole.stderr)[0]), 1024)
        self.verilane(*job, "--summary", "part.csv", "--shard", "0/3")
        part = self.outcomes("part.csv")
        self.assertLessEqual(part.items(), self.outcomes().items())
        self.assertEqual(part["f0.CK=1"], "corrupted")
        self.assertIn("masked", part.values())

    def test_memories_are_sites_if_asked_for(self) -> None:
        """Words 4 and 5 are written in cycles 0 and 1, and read in cycles 2 and 3."""
        job = [self.write("ram.v", RAM), "--cycles", 4]
        self.assertIn("10 faults", self.verilane("faults", *job).stdout)
        self.assertIn("74 faults", self.verilane("faults", *job, "--memories").stdout)
        sound = self.verilane("run", *job).stdout
        stuck = {
            "[4][0]=0": "corrupted",
            "[4][0]=1": "masked",
            "[5][1]=1": "corrupted",
            "[19][1]=1": "latent",
        }
        upsets = {
            "[4][0]@0": "masked",
            "[4][1]@2": "corrupted",
            "[4][1]@3": "latent",
            "[5][0]@2": "corrupted",
        }
        for model, wanted in (("stuck", stuck), ("seu", upsets)):
            self.verilane("faults", *job, "--sites", "words", "--model", model, "--summary", "f.csv")
            for fault, outcome in wanted.items():
                self.assertEqual(self.outcomes()[f"words{fault}"], outcome, fault)
                replay = self.verilane("run", *job, "--fault", f"words{fault}").stdout
                self.assertEqual(replay != sound, outcome == "corrupted", fault)
        refusal = self.verilane("run", *job, "--fault", "words[3][0]=1", status=2).stderr
        self.assertIn("from words[4][0] to words[19][1]", refusal)


if __name__ == "__main__":
    unittest.main()
