// A random code, taken during the reset, against random samples.
module correlator_bench (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    output wire [31:0] result
);
  reg [1022:0] code;
  wire [23:0] sum;
  always @(posedge clk) if (reset) code <= {code[990:0], entropy};
  assign result = {8'd0, sum};

  correlator dut (
      .clk(clk), .load(reset), .code(code), .valid(1'b1), .sample(entropy[3:0]),
      .offset({entropy[12:4], 1'b0}), .sum(sum)
  );
endmodule
