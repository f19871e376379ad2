// Two clocks, a gated and a twice divided one, a falling edge, and a reset that a register makes.
module clock_domains (
    input  wire       fast,
    input  wire       slow,
    input  wire       enable,
    input  wire [7:0] data,
    output reg  [7:0] on_fast = 1,
    output reg  [7:0] on_slow = 2,
    output reg  [7:0] on_gated = 3,
    output reg  [7:0] on_half = 4,
    output reg  [7:0] on_quarter = 5,
    output reg  [7:0] on_fall = 6,
    output reg  [7:0] since_clear = 7,
    output wire [7:0] stored
);
  reg half = 0, quarter = 0, open = 0, clear = 0;
  reg [7:0] ram[0:3];
  wire gated = fast & open;

  initial for (int i = 0; i < 4; i++) ram[i] = i;
  assign stored = ram[data[1:0]];

  always_latch if (!fast) open = enable;

  always @(posedge fast) begin
    on_fast <= on_fast + (data ^ on_slow);
    half    <= !half;
    clear   <= data[2:0] == 0;
  end
  always @(posedge slow) begin
    on_slow <= on_slow + on_fast;
    ram[on_fast[1:0]] <= on_gated;
  end
  always @(posedge gated) on_gated <= on_gated ^ on_fast;
  always @(posedge half) begin
    on_half <= on_half + on_fast;
    quarter <= !quarter;
  end
  always @(posedge quarter) on_quarter <= on_quarter - on_half;
  always @(negedge fast) on_fall <= on_fall + on_quarter;
  always @(posedge fast or posedge clear)
    if (clear) since_clear <= 0;
    else since_clear <= since_clear + 1'b1;
endmodule
