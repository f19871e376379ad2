// A timer that should survive any one upset: it votes among three copies of its count.
// It has a planted bug, which -DFIXED removes.
module timer (input clk, rst, output [3:0] count);
  reg [3:0] a, b, c;
`ifdef FIXED
  assign count = a & b | a & c | b & c;
`else
  assign count = a & b | a & c | b & a;
`endif
  always @(posedge clk) {a, b, c} <= rst ? 0 : {3{count + 4'd1}};
endmodule
