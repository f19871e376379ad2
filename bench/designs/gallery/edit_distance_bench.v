// A random pattern, taken during the reset, in random text. `result` folds every distance.
module edit_distance_bench (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    output reg  [31:0] result
);
  reg [2047:0] pattern;
  wire [10:0] distance;
  wire ready;
  always @(posedge clk) begin
    if (reset) pattern <= {pattern[2015:0], entropy};
    result <= reset ? 32'd0 : {result[30:0], result[31]} ^ {20'd0, ready, distance};
  end

  edit_distance dut (
      .clk(clk), .load(reset), .pattern(pattern), .valid(1'b1), .letter(entropy[1:0]),
      .ready(ready), .distance(distance)
  );
endmodule
