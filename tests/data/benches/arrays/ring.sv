// A ring of cells with a second clock, and a bench that gives it several edges before one commit.
// A test may put more in the cell with -DIN_CELL, and in the bench with -DIN_BENCH.
module ring_cell (
    input clk, rst_n, enable,
    input [15:0] left,
    output reg [15:0] value,
    output reg [2:0] seen
);
  reg [3:0] passes = 1;
  initial seen = 0;
  always @(posedge clk or negedge rst_n) begin
    if (!rst_n) passes <= 1;
    else if (enable) begin
      passes <= passes + left[3:0];
`ifdef PRODUCTS
      value <= {value, left} * {left, 12'h9e3, passes} * {left, value} >> 16;  // Too long to slice.
`else
      value <= (value + left) ^ passes;
`endif
    end
  end
  always @(negedge clk) seen <= {seen, ^value};
`ifdef IN_CELL
  `IN_CELL
`endif
endmodule

module tb;
  localparam N = 200;
  reg clk = 0, rst_n = 1, enable = 1;
  reg [15:0] noise = 0;
  reg [7:0] index = 0;
  reg [31:0] sum = 0;
  wire [15:0] values[N];
  wire [2:0] seens[N];
  wire [18:0] chosen = {seens[index], values[index]};

  for (genvar k = 0; k < N; k++) begin : cells
    ring_cell one (.*, .left(values[(k+N-1)%N] ^ noise ^ 16'(k)), .value(values[k]), .seen(seens[k]));
  end

`ifdef IN_BENCH
  `IN_BENCH
`endif

  initial begin
    repeat (12) begin
      index = $urandom;
      #1 clk = 1;
      noise = $urandom;
      case ($urandom % 4)
        0: #0 rst_n = 0;
        1: begin
          #0 {clk, enable} = {1'b0, noise[0]};
          #0 clk = 1;
        end
        default: #0 sum += chosen;
      endcase
      #1 {clk, rst_n, enable} = 3'b011;
      #1 sum = sum * 33 + chosen + cells[7].one.passes;
    end
    $fatal(1, "sum %h", sum);
  end
endmodule
