// A bench for `verilane sim`: it makes its own time, and checks the adder on random operands.
`timescale 1ns / 1ps
module adder_tb;
  logic [7:0] a, b, sum;
  logic carry;
  int count = 100;

  adder dut (.*);

  initial begin
    void'($value$plusargs("count=%d", count));
    repeat (count) begin
      {a, b} = 16'($urandom);
      #10;
      if ({carry, sum} != 9'(a) + 9'(b)) $fatal(1, "%0d + %0d gave %0d", a, b, {carry, sum});
    end
    $display("PASS after %0d sums", count);
    $finish;
  end
endmodule
