// Random weights, taken during the reset, times random vectors. `result` folds every product.
module matrix_unit_bench (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    output reg  [31:0] result
);
  reg [255:0] bytes;
  wire [671:0] results;
  reg [31:0] folded;
  always @* begin
    folded = 0;
    for (int i = 0; i < 21; i = i + 1) folded = folded ^ results[32*i+:32];
  end
  always @(posedge clk) begin
    bytes  <= {bytes[223:0], entropy};
    result <= reset ? 32'd0 : {result[30:0], result[31]} ^ folded;
  end

  matrix_unit dut (.clk(clk), .load(reset), .weights(bytes), .activations(bytes), .results(results));
endmodule
