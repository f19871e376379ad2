// Counters behind a window, which make a stream kernel while `load` is 0 and `valid` is 1.
module phased (
    input  wire        clk,
    input  wire        load,
    input  wire [79:0] pattern,
    input  wire        valid,
    input  wire [ 2:0] offset,
    input  wire [ 5:0] select,
    output wire [ 6:0] count,
    output reg  [ 9:0] cycles,
    output wire [ 3:0] gain
);
  reg  [79:0] kept = 80'h1234_5678_9abc_def0_1357;
  reg  [ 3:0] gains  [0:3];
  wire [63:0] window = kept[{4'b0, offset}+:64];
  wire [ 6:0] counts [0:63];

  always @(posedge clk) begin
    if (load) kept <= pattern;
    if (load && valid) gains[offset[1:0]] <= select[3:0];
    cycles <= load ? 10'd0 : cycles + {9'b0, valid};
  end

  for (genvar k = 0; k < 64; k = k + 1) begin : lanes
    reg was = 0;
    reg [6:0] rises = 0;
    always @(posedge clk)
      if (valid) begin
        was <= window[k];
        if (window[k] && !was) rises <= rises + 1'b1;
      end
    assign counts[k] = rises;
  end

  assign count = counts[select];
  assign gain  = gains[select[1:0]];
endmodule
