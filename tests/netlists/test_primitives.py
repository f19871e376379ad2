"""User-defined primitives, against their tables as IEEE 1800 clause 29 reads them."""

import random
import re
import unittest
from dataclasses import dataclass

from user_case import UserCase

SYMBOLS = {"?": "01x", "b": "01", "r": "(01)", "f": "(10)", "*": "(??)"}
EDGES = {"p": ["01", "0x", "x1"], "n": ["10", "1x", "x0"]}


def matches(symbol: str, before: str, now: str) -> bool:
    if symbol in EDGES:
        return before + now in EDGES[symbol]
    levels = SYMBOLS.get(symbol, symbol)
    if levels.startswith("("):
        return before != now and matches(levels[1], before, before) and matches(levels[2], now, now)
    return now in levels


@dataclass(frozen=True)
class Table:
    name: str
    rows: str
    data: str = ""  # The inputs that `run` follows exactly even if they are x.
    initial: str = ""
    is_hardware: bool = True

    def cells(self) -> list[list[list[str]]]:
        return [[part.split() for part in row.split(":")] for row in self.rows.split(";")[:-1]]

    def width(self) -> int:
        return len(self.cells()[0][0])

    def source(self) -> str:
        inputs = ", ".join(f"i{i}" for i in range(self.width()))
        state = "reg q;" * (len(self.cells()[0]) == 3) + f"initial q = {self.initial};" * bool(self.initial)
        ports = f"(q, {inputs}); output q; input {inputs};"
        return f"primitive {self.name} {ports} {state} table {self.rows} endtable endprimitive\n"

    def outputs(self, steps: list[str]) -> str:
        state, before, outputs = self.initial or "x", "x" * self.width(), ""
        levels_first = sorted(self.cells(), key=lambda row: bool(re.search(r"[(rfpn*]", "".join(row[0]))))
        for now in (step.replace("z", "x") for step in steps):
            if now != before:
                given = [
                    row[-1][0]
                    for row in levels_first
                    if all(map(matches, row[0], before, now))
                    and (len(row) == 2 or matches(row[1][0], state, state))
                ]
                state = "x" if not given else state if given[0] == "-" else given[0]
            before = now
            outputs += state
        return outputs


TABLES = [
    Table("mux", "0 ? 0 : 0; 1 ? 0 : 1; ? 0 1 : 0; ? 1 1 : 1; 0 0 x : 0; 1 1 x : 1;", "012"),
    Table("gaps", "0 b : 1; 1 1 : 0; x 1 : 1;", "01"),
    Table(
        "set_clear",  # Data, clock, set and clear.
        "? ? 1 ? : ? : 1; ? ? 0 1 : ? : 0; ? ? 0 * : 0 : 0; ? ? * 0 : 1 : 1; 0 r 0 ? : ? : 0;"
        "1 r ? 0 : ? : 1; 0 p 0 ? : 0 : 0; 1 p ? 0 : 1 : 1; ? n 0 0 : ? : -; * ? 0 0 : ? : -;",
        "0",
    ),
    Table(
        "falling",  # With an enable, and a clear that is written as edges.
        "0 1 f 1 : ? : 0; 1 1 f 1 : ? : 1; ? 0 * ? : ? : -; ? ? p ? : ? : -; ? ? * 0 : ? : -;"
        "* ? ? ? : ? : -; ? * ? ? : ? : -; ? ? ? (?0) : ? : 0; ? ? ? (?1) : ? : -;",
        "01",
    ),
    Table("toggle", "r 0 : 0 : 1; r 0 : 1 : 0; (?0) ? : ? : -; ? 1 : ? : 0; ? (?0) : ? : -;"),
    Table("notified", "0 r ? : ? : 0; 1 r ? : ? : 1; ? n ? : ? : -; * ? ? : ? : -; ? ? * : ? : x;", "0"),
    Table("latch", "0 1 : ? : 0; 1 1 : ? : 1; ? 0 : ? : -; 0 x : 0 : 0; 1 x : 1 : 1;", "0"),
    Table("edge_latch", "(?0) 1 : ? : 0; (?1) 1 : ? : 1; 0 (?1) : ? : 0; 1 (?1) : ? : 1; ? 0 : ? : -;"),
    Table("agree", "0 0 : ? : 0; 1 1 : ? : 1; 0 1 : ? : -; 1 0 : ? : -; x ? : ? : -; ? x : ? : -;", "", "1"),
    Table("preset", "0 r : ? : 0; 1 r : ? : 1; ? n : ? : -; * ? : ? : -;", "0", "1"),
    Table("both_edges", "0 (bb) : ? : 0; 1 (bb) : ? : 1; * ? : ? : -;", is_hardware=False),
]
STEPS = 400


def stimulus(table: Table, may_be_unknown: str) -> list[str]:
    """One input changes at a time, since the order of two changes is the simulator's choice."""
    dice = random.Random(table.name)
    now = ["x"] * table.width()
    steps = []
    for step in range(STEPS):
        i = step if step < len(now) else dice.randrange(len(now))
        now[i] = (
            "0"
            if step < len(now)
            else dice.choice("0" * 8 + "1" * 12 + "xz" if str(i) in may_be_unknown else "01")
        )
        steps.append("".join(now))
    return steps


def top(tables: list[Table]) -> str:
    ports = "".join(f", input [0:{t.width() - 1}] {t.name}_in, output {t.name}_out" for t in tables)
    text = "".join(table.source() for table in tables) + f"module top(input clk{ports});\n"
    for table in tables:
        inputs = ", ".join(f"{table.name}_in[{i}]" for i in range(table.width()))
        text += f"  {table.name} ({table.name}_out, {inputs});\n"
    return text + "endmodule\n"


def bench(steps: list[list[str]]) -> str:
    inputs, outputs = (", ".join(f"{table.name}_{end}" for table in TABLES) for end in ("in", "out"))
    text = "".join(f"reg [0:{t.width() - 1}] {t.name}_in; wire {t.name}_out;\n" for t in TABLES)
    rows = ["".join(row) for row in zip(*steps, strict=True)]
    return f"""module tb; {text} wire clk; top dut(.*);
      localparam [0:{len(rows[0]) * STEPS - 1}] Rows = 'b{"".join(rows)};
      initial begin
        for (int i = 0; i < {STEPS}; ++i) begin
          #1 {{{inputs}}} = Rows[i * {len(rows[0])} +: {len(rows[0])}];
          #1 $display("%b", {{{outputs}}});
        end
        $finish;
      end
    endmodule"""


class Primitives(UserCase):
    def assert_alike(self, table: Table, steps: list[str], got: str, ignored: str) -> None:
        """`ignored` says whose x matches anything."""
        wanted = table.outputs(steps)
        self.assertGreater(min(wanted.count("0"), wanted.count("1")), 5, table.name)
        for step, (ours, right) in enumerate(zip(got, wanted, strict=True)):
            is_excused = (
                step < table.width() - 1 or "x" in {"table's": right, "ours": ours, "none": ""}[ignored]
            )
            self.assertTrue(
                ours == right or is_excused, f"{table.name}: {steps[: step + 1][-4:]} gave {ours}"
            )

    def check_bench(self, may_be_unknown: str, ignored: str, *options: str) -> None:
        steps = [stimulus(table, may_be_unknown) for table in TABLES]
        done = self.verilane("sim", self.write("tb.sv", top(TABLES) + bench(steps)), *options)
        self.assertNotIn("two-state", done.stderr)
        for i, table in enumerate(TABLES):
            self.assert_alike(table, steps[i], "".join(row[i] for row in done.stdout.split()), ignored)

    def check_hardware(self, may_be_unknown: str | None, ignored: str, *options: str) -> None:
        tables = [
            table for table in TABLES if table.is_hardware and (table.name != "notified" or not options)
        ]
        steps = [
            stimulus(table, table.data if may_be_unknown is None else may_be_unknown) for table in tables
        ]
        # Hardware starts with known inputs, where a bench's leave x one by one.
        given = [["0" * len(each[0])] * len(each[0]) + each[len(each[0]) :] for each in steps]
        header = ",".join(f"{table.name}_in" for table in tables)
        rows = "".join(",".join(f"0b{step}" for step in row) + "\n" for row in zip(*given, strict=True))
        inputs = self.write("in.csv", f"{header}\n{rows}")
        design = self.write("top.v", top(tables))
        done = self.verilane("run", design, "--clock", "clk", "--stimulus", inputs, *options)
        for i, table in enumerate(tables):
            got = "".join(row.split(",")[i + 1][-1] for row in done.stdout.split()[1:])
            self.assert_alike(table, steps[i], got, ignored)

    def test_a_bench_with_two_states_gives_each_known_value(self) -> None:
        for backend in ("interp", "portable"):
            self.check_bench("", "table's", "--backend", backend)

    def test_hardware_with_two_states_gives_each_known_value(self) -> None:
        self.check_hardware("", "table's")

    def test_a_bench_with_four_states_follows_each_row(self) -> None:
        for backend in ("interp", "portable"):
            self.check_bench("0123", "none", "--four-state", "--backend", backend)

    def test_hardware_with_four_states_is_exact_while_its_controls_are_known(self) -> None:
        self.check_hardware(None, "none", "--four-state")

    def test_hardware_with_unknown_controls_gives_no_wrong_value(self) -> None:
        self.check_hardware("0123", "ours", "--four-state")

    def test_a_pull_settles_a_gate_whose_control_is_unknown(self) -> None:
        source = """module tb;
          tri1 [3:0] y;
          bufif1 (y[3], 1'b1, 1'bx), (y[2], 1'b0, 1'bx);
          nmos (y[1], 1'bz, 1'bx);
          assign y[0] = 1'bx ? 1'b1 : 1'bz;
          initial #1 $display("%b", y);
        endmodule"""
        self.assertEqual(self.verilane("sim", self.write("tb.v", source), "--four-state").stdout, "1x1x\n")

    def test_a_strength_that_is_lost_is_warned_of(self) -> None:
        def warns(item: str) -> bool:
            source = f"module tb; tri1 a; supply1 vdd; wire y; {item} endmodule"
            return "strength-ignored" in self.verilane("sim", self.write("tb.v", source)).stderr

        self.assertTrue(warns("nmos (y, a, 1'b1);"))
        self.assertTrue(warns('initial $display("%v", a);'))
        self.assertFalse(warns("nmos (y, vdd, a); bufif1 (y, a, a);"))

    def test_hardware_refuses_a_table_with_two_edges(self) -> None:
        done = self.verilane("run", self.write("top.v", top(TABLES[-1:])), "--cycles", 1, status=2)
        self.assertRegex(
            done.stderr, r"'both_edges', which is neither a latch nor a flip-flop.*\[unsupported]"
        )

    def test_timing_is_ignored_with_one_warning_and_delayed_signals_follow(self) -> None:
        source = TABLES[5].source() + TABLES[9].source()
        source += """`celldefine
          module flop(output Q, input D, CK);
            reg notifier;
            notified #1 (Q, late_D, late_CK, notifier);
            specify
              (posedge CK => (Q +: D)) = 9;
              $setuphold(posedge CK, posedge D, 9, 9, notifier, , , late_CK, late_D);
              $setuphold(posedge CK, negedge D, 9, 9, notifier, , , late_CK, late_D);
            endspecify
          endmodule
          `endcelldefine
          module tb;
            reg clk = 0;
            reg [1:0] d = 2'b10;
            wire [1:0] q, slow;
            flop flops[1:0] (q, d, clk);
            preset #(3, 4) presets[1:0] (slow, d, clk);
            initial begin
              $sdf_annotate("none.sdf", tb, , , "MAXIMUM");
              #1 $write("%b ", slow);
              clk = 1;
              #2 $write("%b ", {q, slow});
              #3 $display("%b", {q, slow});
              $finish;
            end
          endmodule"""
        done = self.verilane("sim", self.write("tb.v", source))
        self.assertEqual(done.stdout, "11 1011 1010\n")
        self.assertEqual(re.findall(r"warning:.*\[(.*)]", done.stderr), ["specify-ignored"])


if __name__ == "__main__":
    unittest.main()
