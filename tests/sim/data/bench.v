module dut (
    input clk,
    input en,
    input [7:0] a,
    input [69:0] wide,
    output reg [7:0] q
);
  always @(posedge clk) if (en) q <= a ^ wide[69:62];
endmodule

// Inputs change at the rising edge (too late for it), at the falling edge and in between.
module bench;
  reg clk = 0, en = 0;
  reg [7:0] a = 1;
  reg [69:0] wide;
  wire [7:0] q;
  real level = 0.5;
  dut dut (.clk(clk), .en(en), .a(a), .wide(wide), .q(q));

  always #5 clk = !clk;
  always @(posedge clk) a <= a + 8'd1;

  initial begin
    $dumpfile("bench.vcd");
    $dumpvars;
    #10 en = 1;
    #2 wide = 70'h20_0000_0000_0000_0003;
    #10 en = 0;
    #20 $finish;
  end
endmodule
