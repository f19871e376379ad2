module adder (input [7:0] a, b, output [7:0] sum, output carry);
  assign {carry, sum} = a + b;
endmodule
