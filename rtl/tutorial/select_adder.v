// A carry-select adder. It has a planted bug, which -DFIXED removes.
module select_adder (input [7:0] a, b, output [7:0] sum, output carry);
  wire [4:0] low = a[3:0] + b[3:0];
  wire [4:0] high = a[7:4] + b[7:4];
`ifdef FIXED
  wire [4:0] high_plus_one = high + 5'd1;
`else
  wire [4:0] high_plus_one = {high[4], high[3:0] + 4'd1};
`endif
  assign {carry, sum} = {low[4] ? high_plus_one : high, low[3:0]};
endmodule
