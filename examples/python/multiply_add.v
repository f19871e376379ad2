// A saturating multiply-add, two cycles deep.
module multiply_add (
    input clk,
    input signed [15:0] a, b,
    input signed [31:0] c,
    output reg signed [31:0] result
);
  reg signed [32:0] sum;

  always @(posedge clk) begin
    sum <= a * b + c;
    result <= sum[32] == sum[31] ? sum[31:0] : {sum[32], {31{~sum[32]}}};
  end
endmodule
