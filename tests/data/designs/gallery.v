// The gallery in rtl/, at small sizes.
module gallery (
    input  wire         clk,
    input  wire         load,
    input  wire         valid,
    input  wire [ 79:0] loaded,
    input  wire [ 47:0] data,
    output wire [ 23:0] sum,
    output wire [  9:0] row_cells,
    output wire         ready,
    output wire [  5:0] distance,
    output wire [113:0] results
);
  correlator #(.CHIPS(32)) correlate (.code(loaded[31:0]), .sample(data[3:0]), .offset(data[8:4]), .sum(sum), .*);
  life #(.SIZE(10)) live (.load(load || data[47:45] == 0), .new_row(loaded[9:0]), .run(valid), .row({1'b0, data[2:0]}), .*);
  edit_distance #(.LENGTH(40)) search (.pattern(loaded), .letter(data[1:0]), .*);
  matrix_unit #(.SIZE(6)) multiply (.weights(loaded[47:0]), .activations(data), .*);
endmodule
