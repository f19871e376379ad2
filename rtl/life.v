// Conway's Game of Life on a torus, a generation a cycle.

module life_cell (
    input  wire       clk,
    input  wire       load,
    input  wire       loaded,
    input  wire       run,
    input  wire [7:0] around,
    output reg        alive
);
  wire [3:0] neighbours = around[0] + around[1] + around[2] + around[3] +
                          around[4] + around[5] + around[6] + around[7];

  always @(posedge clk) begin
    if (load) alive <= loaded;
    else if (run) alive <= neighbours == 3 || (alive && neighbours == 2);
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
  wire [SIZE-1:0] grid[0:SIZE-1];

  for (genvar y = 0; y < SIZE; y = y + 1) begin : rows
    localparam UP = (y + SIZE - 1) % SIZE, DOWN = (y + 1) % SIZE;
    wire [SIZE-1:0] loaded;
    if (y == SIZE - 1) assign loaded = new_row;
    else assign loaded = grid[DOWN];

    for (genvar x = 0; x < SIZE; x = x + 1) begin : columns
      localparam LEFT = (x + SIZE - 1) % SIZE, RIGHT = (x + 1) % SIZE;
      life_cell site (
          .clk(clk), .load(load), .loaded(loaded[x]), .run(run), .alive(grid[y][x]),
          .around({grid[UP][LEFT],   grid[UP][x],   grid[UP][RIGHT],
                   grid[y][LEFT],                   grid[y][RIGHT],
                   grid[DOWN][LEFT], grid[DOWN][x], grid[DOWN][RIGHT]})
      );
    end
  end

  assign row_cells = grid[row];
endmodule
