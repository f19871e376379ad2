// Interfaces, clocking blocks and programs.
`timescale 1ns/100ps
interface bus(input logic clk); logic [7:0] d, q; logic v; wire [7:0] io;
  clocking cb @(posedge clk); default input #1step output #2; input q; output d, v; inout io; endclocking
  clocking nb @(negedge clk); input #3 q; input #0 z = d; endclocking
  modport m(input clk, d, v, output q);
  task automatic send(input [7:0] x); cb.d <= x; cb.v <= 1; @cb; cb.v <= 0; endtask
endinterface
module dut(bus.m b); always @(posedge b.clk) if (b.v) b.q <= #1 b.q + b.d; endmodule
program p(bus b, output int h); initial begin repeat (20) begin b.send($urandom); b.cb.io <= $urandom; repeat ($urandom%3) @(b.cb); h = h*7 + b.cb.q + b.nb.q + b.nb.z + b.cb.io; $display("%t %0d", $time, h); end end final $error("%0d", h); endprogram
module tb; logic clk = 0; always #5 clk = ~clk; bus b(clk); dut d(b); int h; p pp(b,h); event e; int n;
 always @(posedge clk) begin if ($rose(b.v)) ->> #1 e; n <= n + $past(b.d,2) + $stable(b.q); end
 always @(e) $display("e %0d %0d", n, e.triggered); initial forever begin wait (e.triggered); n <= repeat(2) @(posedge clk) n+1; #1; end
 always_comb unique case (b.d[1:0]) 0,1: ; 2: ; endcase
 always_comb assert final (b.q != 3) else $display("x");
endmodule
