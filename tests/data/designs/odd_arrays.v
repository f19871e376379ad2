// Arrays without instances: a grid with edges in one vector, a filter on a shift register, and counters that
// select from a ring; with sums and other reductions across their lanes.
module odd_arrays (
    input  wire        clk,
    input  wire        load,
    input  wire        valid,
    input  wire [29:0] data,
    output reg  [ 9:0] population,
    output reg  [15:0] filtered,
    output reg  [ 5:0] in_common
);
  localparam ROWS = 20, COLUMNS = 30, TAPS = 40;

  reg [ROWS*COLUMNS-1:0] grid = 0;
  function automatic logic at(input int y, input int x);
    at = y < 0 ? data[x] : y == ROWS || x < 0 || x == COLUMNS ? 1'b0 : grid[y*COLUMNS+x];
  endfunction
  always @(posedge clk)
    for (int y = 0; y < ROWS; y++)
      for (int x = 0; x < COLUMNS; x++)
        grid[y*COLUMNS+x] <= at(y - 1, x) ^ (at(y + 1, x) & at(y, x - 1)) ^ at(y, x + 1);

  reg [8*TAPS-1:0] taps = 0;
  always @(posedge clk) if (valid) taps <= {taps[8*TAPS-9:0], data[7:0]};

  reg [29:0] ring;
  reg [ 5:0] counts[0:29];
  always @(posedge clk) begin
    if (load) ring <= data;
    for (int k = 0; k < 30; k++) counts[k] <= load ? 63 : counts[k] - ring[(data[4:0]+k)%30];
  end

  always @* begin
    population = 0;
    filtered = 0;
    in_common = 63;
    for (int i = 0; i < ROWS * COLUMNS; i++) population = population + grid[i];
    for (int i = 0; i < TAPS; i++) filtered = filtered + taps[8*i+:8] * 8'(3 * i + 1);
    for (int k = 0; k < 30; k++) in_common = in_common & counts[k];
  end
endmodule
