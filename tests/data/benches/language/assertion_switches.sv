// $assertoff and $asserton, for everything, for a scope, to a depth and by a label.
`include "check.svh"
module leaf (input bit clk);
  int failures = 0;
  assert property (@(posedge clk) 1'b0) else failures++;
endmodule

module branch (input bit clk);
  int failures = 0;
  leaf inner (clk);
  always @(posedge clk) assert (1'b0) else failures++;
endmodule

module tb;
  bit clk = 0;
  int failures = 0;
  branch part (clk);
  own: assert property (@(posedge clk) 1'b0) else failures++;

  int killed = 0;
  bit go = 0;
  slow: assert property (@(posedge clk) go |=> !go) else killed++;

  task tick(input int top, middle, bottom);
    {failures, part.failures, part.inner.failures} = 0;
    #1 clk = 1;
    #1 clk = 0;
    `CHECK({failures, part.failures, part.inner.failures}, {top, middle, bottom})
  endtask

  initial begin
    tick(1, 1, 1);
    $assertoff;
    tick(0, 0, 0);
    $asserton(1, part);
    tick(0, 1, 0);
    $asserton(0, tb);
    $assertkill(0, own);
    tick(0, 1, 1);
    go = 1;
    tick(0, 1, 1);
    $assertkill(0, slow);
    $asserton(0, slow);
    repeat (2) tick(0, 1, 1);
    `CHECK(killed, 1)
    $display("done");
    $finish;
  end
endmodule
