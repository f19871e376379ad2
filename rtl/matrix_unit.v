// A systolic matrix unit for signed bytes. The weights stay in place, activations move right and sums move
// down. Give element y of a vector y cycles late; element x of its product with the weights is then in
// `results` SIZE - 1 + x cycles after the vector began.

module matrix_cell #(
    parameter SUM_BITS = 21
) (
    input  wire                       clk,
    input  wire                       load,
    input  wire signed [         7:0] weight_in,
    input  wire signed [         7:0] activation_in,
    input  wire signed [SUM_BITS-1:0] sum_in,
    output reg signed  [         7:0] weight,
    output reg signed  [         7:0] activation,
    output reg signed  [SUM_BITS-1:0] sum
);
  wire signed [15:0] product = activation_in * weight;

  always @(posedge clk) begin
    if (load) weight <= weight_in;
    activation <= activation_in;
    sum        <= sum_in + product;
  end
endmodule

module matrix_unit #(
    parameter SIZE = 32,
    localparam SUM_BITS = 16 + $clog2(SIZE)
) (
    input  wire                     clk,
    input  wire                     load,         // moves the weights down, and puts `weights` in row 0
    input  wire [       SIZE*8-1:0] weights,      // a byte for each column
    input  wire [       SIZE*8-1:0] activations,  // a byte for each row
    output wire [SIZE*SUM_BITS-1:0] results       // a sum for each column
);
  wire [         7:0] down [0:SIZE][0:SIZE-1];
  wire [         7:0] right[0:SIZE-1][0:SIZE];
  wire [SUM_BITS-1:0] sums [0:SIZE][0:SIZE-1];

  for (genvar i = 0; i < SIZE; i = i + 1) begin : edges
    assign down[0][i] = weights[8*i+:8];
    assign right[i][0] = activations[8*i+:8];
    assign sums[0][i] = 0;
    assign results[SUM_BITS*i+:SUM_BITS] = sums[SIZE][i];
  end

  for (genvar y = 0; y < SIZE; y = y + 1) begin : rows
    for (genvar x = 0; x < SIZE; x = x + 1) begin : columns
      matrix_cell #(.SUM_BITS(SUM_BITS)) unit (
          .clk(clk), .load(load),
          .weight_in(down[y][x]), .activation_in(right[y][x]), .sum_in(sums[y][x]),
          .weight(down[y+1][x]), .activation(right[y][x+1]), .sum(sums[y+1][x])
      );
    end
  end
endmodule
