// A little of everything that stimulus reaches: narrow and wide inputs, undefined state and a memory.
module accumulator (
    input  wire        clk,
    input  wire        reset,
    input  wire        write,
    input  wire [ 4:0] a,
    input  wire [ 4:0] b,
    input  wire [69:0] wide,
    output wire [ 9:0] product,
    output reg  [69:0] sum,
    output reg  [15:0] word,
    output reg  [ 4:0] cycle
);
  reg [15:0] ram[0:599];
  wire limit = cycle == a;

  assign product = a * b;

  always @(posedge clk) begin
    sum   <= reset ? 70'd0 : sum + wide + product;
    cycle <= cycle + 1'b1;
    word  <= ram[{wide[0], 4'd0, b}];
    if (write) ram[{wide[1], 4'd0, a}] <= sum[15:0];
  end
endmodule
