// Conway's Game of Life on a torus, a generation a cycle.

module life_row #(
    parameter SIZE = 128
) (
    input  wire [SIZE-1:0] above,
    input  wire [SIZE-1:0] cells,
    input  wire [SIZE-1:0] below,
    output reg  [SIZE-1:0] next
);
  // Each row, with the cell from its other end on either side.
  wire [SIZE+1:0] a = {above[0], above, above[SIZE-1]};
  wire [SIZE+1:0] c = {cells[0], cells, cells[SIZE-1]};
  wire [SIZE+1:0] b = {below[0], below, below[SIZE-1]};
  reg  [     3:0] neighbours;

  always @* begin
    for (int x = 0; x < SIZE; x = x + 1) begin
      neighbours = a[x] + a[x+1] + a[x+2] + c[x] + c[x+2] + b[x] + b[x+1] + b[x+2];
      next[x] = neighbours == 3 || (neighbours == 2 && cells[x]);
    end
  end
endmodule

module life #(
    parameter SIZE = 128
) (
    input  wire                    clk,
    input  wire                    load,      // moves every row up, and puts `new_row` at the bottom
    input  wire [        SIZE-1:0] new_row,
    input  wire                    run,
    input  wire [$clog2(SIZE)-1:0] row,       // the row that `row_cells` shows
    output wire [        SIZE-1:0] row_cells
);
  reg  [SIZE*SIZE-1:0] grid;
  wire [SIZE*SIZE-1:0] next;

  for (genvar y = 0; y < SIZE; y = y + 1) begin : rows
    localparam UP = (y + SIZE - 1) % SIZE, DOWN = (y + 1) % SIZE;
    life_row #(.SIZE(SIZE)) rule (
        .above(grid[UP*SIZE+:SIZE]), .cells(grid[y*SIZE+:SIZE]), .below(grid[DOWN*SIZE+:SIZE]),
        .next(next[y*SIZE+:SIZE])
    );
  end

  always @(posedge clk) begin
    if (load) grid <= {new_row, grid[SIZE*SIZE-1:SIZE]};
    else if (run) grid <= next;
  end

  assign row_cells = grid[row*SIZE+:SIZE];
endmodule
