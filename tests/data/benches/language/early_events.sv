// An event control inside a nonblocking assignment counts from its statement on.
`include "check.svh"
module tb;
  event go, echo;
  bit clk = 0, enable = 0;
  int named = 0, rising = 0, falling = 0, twice = 0, gated = 0, never = 0, echoes = 0;
  logic [3:0] high = 0, low = 0;
  wire [3:0] left, right;
  clocking cb @(posedge clk);
    output both = {high, low}, nets = {left, right};
  endclocking
  initial begin
    cb.both <= 8'h12;
    cb.nets <= 8'h34;
    #2 `CHECK({high, low, left, right}, 16'h1234)
  end
  always @(echo) echoes++;
  initial begin
    #1;
    named <= @(go) 1;
    rising <= @(posedge clk) 2;
    falling <= @(negedge clk) 3;
    twice <= repeat (2) @(go) 4;
    gated <= @(go iff enable) 5;
    ->> @(go) echo;
    ->go;
    clk = 1;
    never <= @(posedge clk) 6;
    `CHECK(named, 0)
    #1;
    `CHECK({named, rising, echoes}, {32'd1, 32'd2, 32'd1})
    `CHECK(falling + twice + gated + never, 0)
    enable = 1;
    clk = 0;
    ->go;
    #1;
    `CHECK({falling, twice, gated, never}, {32'd3, 32'd4, 32'd5, 32'd0})
    $display("done");
    $finish;
  end
endmodule
