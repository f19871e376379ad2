`include "check.svh"
// `@*` hears all of a variable, even if the statement reads only some of its bits.
module tb;
  reg [7:0] flags = 0, base = 0, sum;
  reg [1:0] late = 0;

  function [7:0] plus_base(input step);
    plus_base = base + step;
  endfunction
  always @* sum = plus_base(flags[0]);
  always @* #5 late = flags[1:0];

  initial begin
    #11 base = 7;
    #1 flags = 8'h80;
    #1 `CHECK(sum, 7)
    #1 flags = 8'h81;
    @(late) `CHECK($time, 17)
    $display("done");
    $finish;
  end
endmodule
