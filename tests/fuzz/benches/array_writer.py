"""Random arrays of cells, under benches that race with them, give them several edges in one time step, and
now and then reach inside. The last message holds a checksum of all that the bench saw.
"""

from ..dice import Dice


class ArrayBenchWriter:
    def __init__(self, seed: int) -> None:
        self.dice = dice = Dice(seed)
        self.copies = dice.pick(32, 33, 47, 64, 65, 96, 130)
        self.width = dice.pick(1, 2, 5, 8, 13, 32, 33, 40)
        self.registers = {"q": self.width} | {f"r{i}": dice.pick(1, 1, 3, 8, 20, 37) for i in range(3)}

    def expression(self, names: list[str], depth: int) -> str:
        dice = self.dice
        if depth == 0:
            return dice.choice(names) if dice.chance(0.9) else f"6'd{dice.randrange(64)}"
        a, b, c = (self.expression(names, depth - 1) for _ in range(3))
        name = dice.choice(names)
        return dice.call(
            (8, lambda: f"({a} {dice.pick('+', '-', '^', '^', '&', '|')} {b})"),
            (2, lambda: f"({a} {dice.pick('<', '==', '!=')} {b} ? {c} : {name})"),
            (1, lambda: f"({dice.pick('~', '^', '-')}{a})"),
            (1, lambda: f"{{{a}, {name}}}"),
            (1, lambda: f"({a} {dice.pick('<<', '>>')} 3'({b}))"),
            (0.6, lambda: f"(8'({a}) {dice.pick('*', '*', '/', '%')} 8'({b}))"),
            (0.3, lambda: f"({a} * {b})"),
            (0.5, lambda: f"wide[3'({a})*4+:4]"),
            (0.3, lambda: f"twist(8'({a}))"),
        )

    def cell(self) -> str:
        dice = self.dice
        names = ["a", "b", "own", "common", "K[6:0]", *self.registers]
        lines = [
            "module unit #(parameter K = 0) (input clk, slow, rst_n, enable, input [7:0] common,",
            f"    input [{self.width - 1}:0] a, b, own, input [39:0] wide,",
            f"    output reg [{self.width - 1}:0] q, output reg flag);",
            "  function [7:0] twist(input [7:0] x); twist = {x[2:0], x[7:3]} ^ 8'h5a; endfunction",
            "  reg [9:0] mixed, kept = 0;",
        ]
        for name, width in list(self.registers.items())[1:]:
            start = dice.pick("", "", " = 1", " = K")
            lines.append(f"  reg [{width - 1}:0] {name}{start};")
            if not start and dice.chance(0.2):
                lines.append(f"  initial {name} = 0;")
        lines.append(f"  always @* begin mixed = {self.expression(names, 2)}; flag = ^mixed; end")
        names.append("mixed")
        edges = ["posedge clk", "posedge clk or negedge rst_n", "posedge slow", "negedge clk"]
        edge = dice.pick(*edges[:2])
        blocks: dict[str, list[str]] = {}
        for name in self.registers:
            others = [other for other in self.registers if other != name]
            store = f"{name} <= {dice.choice(others)} ^ {self.expression(names, 2)};"
            condition = dice.pick("", "if (enable) ", f"if (1'({self.expression(names, 1)})) ", "if (rst_n) ")
            if dice.chance(0.3):
                store = f"{name} <= K; else {store}"
                condition = "if (!rst_n) "
            blocks.setdefault(edge if dice.chance(0.85) else dice.choice(edges), []).append(condition + store)
        if dice.chance(0.3):
            blocks.setdefault(edge, []).append("kept = kept + a;")
            blocks[edge] = [store.replace("<= ", "<= kept ^ ", 1) for store in blocks[edge][::-1]]
        lines += [f"  always @({edge}) begin {' '.join(stores)} end" for edge, stores in blocks.items()]
        return "\n".join([*lines, "endmodule"])

    def neighbour(self) -> str:
        step = self.dice.pick(1, 1, 3, 8, 31, 32)
        return self.dice.pick(
            f"qs[(k+{step})%N]",
            f"k < {step} ? W'(common) : qs[k<{step}?0:k-{step}]",
            "k % 8 == 0 ? W'(0) : qs[k%8==0?0:k-1]",
            "qs[N-1-k]",
            "qs[k/4]",
            "qs[k*7%N]",
            "window[k*W+:W]",
        )

    def design(self) -> str:
        dice = self.dice
        total = dice.pick("total ^ qs[k]", "total + qs[k]", "total | (qs[k] & {W{flags[k]}})")
        return f"""module grid #(parameter N = {self.copies}, W = {self.width}) (
    input clk, slow, rst_n, enable, input [7:0] common, index, input [N*W-1:0] data,
    output [W-1:0] chosen, last, output reg [W-1:0] total, output [N-1:0] flags, output [N*W-1:0] all);
  wire [W-1:0] qs[N];
  reg [N*W-1:0] held;
  always @(posedge clk) if (common[1:0] == 0) held <= {dice.pick("data", "{held, common}", "held ^ all")};
  wire [2*N*W-1:0] twice = {{held, data}};
  wire [N*W-1:0] window = twice[common*{dice.pick("1", "W", "32")}+:N*W];
  for (genvar k = 0; k < N; k++) begin : cells
    unit #(k) u (.*, .a({self.neighbour()}), .b({self.neighbour()}), .own(data[k*W+:W]),
        .wide(40'(held)), .q(qs[k]), .flag(flags[k]));
    assign all[k*W+:W] = qs[k];
  end
  assign chosen = qs[index], last = qs[N-1];
  always @* begin
    total = 0;
    for (int k = 0; k < N; k++) total = {total};
  end
endmodule"""

    def action(self) -> str:
        return self.dice.pick(
            "common = $urandom;",
            "common <= $urandom;",
            "enable = $urandom;",
            f"index = $urandom % {self.copies + 4};",
            "data = {data, $urandom} ^ data << 37;",
            "rst_n = $urandom % 4 != 0;",
            "#0 rst_n = !rst_n; #0 rst_n = 1;",
            "@(posedge clk);",
            "@(posedge clk) common = $urandom;",
            "@(negedge clk);",
            "#3 slow = !slow;",
            "slow <= !slow;",
            "if ($urandom % 2) begin extra = 1; #0 #0 extra = 0; enable = !enable;"
            " #0 #0 extra = 1; #0 extra = 0; end",
            "look;",
            "#0 look;",
            "#1 look;",
        )

    def source(self) -> str:
        dice = self.dice
        some = f"dut.cells[{dice.randrange(self.copies)}].u"
        seen = ["chosen", *dice.sample(["last", "total", "flags", "all", f"{some}.r0", f"{some}.mixed"], 2)]
        meddlers = [
            "always @(last) look;",
            "always @(negedge last[0]) look;",
            "always @(chosen) look;",
            f"initial #41 {some}.r1 = 1;",
            f"initial begin #33 force {some}.q = 1; #40 release {some}.q; end",
            "always @* if (enable) latched = last;",
            "always @(posedge clk) latched <= chosen;",
        ]
        return f"""{self.cell()}
{self.design()}
module tb;
  localparam N = {self.copies}, W = {self.width};
  reg tick{dice.pick(" = 0; always #5 tick = !tick", "; always begin tick = 0; #5 tick = 1; #5; end")};
  reg extra = 0, slow = 0, rst_n{dice.pick("", " = 1")}, enable = 1;
  reg [7:0] common = 0, index = 0;
  reg [N*W-1:0] data = 0;
  reg [W-1:0] latched;
  reg [31:0] sum = 0;
  wire clk = tick | extra;
  wire [W-1:0] chosen, last, total;
  wire [N-1:0] flags;
  wire [N*W-1:0] all;
  grid dut (.*, .enable(enable{dice.pick("", "", " ^ last[0]", " ^ chosen[0]")}));
  task look;
    for (logic [N*W+N+99:0] rest = {{latched, {", ".join(seen)}}}; rest != 0; rest >>= 32)
      sum = sum * 33 ^ rest[31:0];
  endtask
  {" ".join(meddler for meddler in meddlers if dice.chance(0.1))}
  initial forever begin {" ".join(self.action() for _ in range(5))} #{dice.pick(4, 5, 10)}; end
  initial begin
    rst_n = 0;
    repeat (N * W / 32 + 1) data = {{data, $urandom}};
    #7 rst_n = 1;
    repeat (8) begin {" ".join(self.action() for _ in range(8))} @(negedge clk) look; $display("%h", sum); end
    $fatal(1, "sum %h", sum);
  end
endmodule
"""
