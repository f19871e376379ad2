// A random soup, taken during the reset, and a look at a random row.
module life_bench (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    output wire [31:0] result
);
  wire [127:0] cells;
  assign result = cells[127:96] ^ cells[95:64] ^ cells[63:32] ^ cells[31:0];

  life dut (
      .clk(clk), .load(reset), .new_row({entropy * 32'd77, entropy * 32'd901, entropy * 32'd4099, entropy}),
      .run(1'b1), .row(entropy[6:0]), .row_cells(cells)
  );
endmodule
