// `ring` becomes an array, and the window reads it as a word again in every cycle.
module flipping_ring (
    input  wire         clk,
    input  wire [ 11:0] place,
    output wire [362:0] ups,
    output wire [527:0] downs
);
  reg  [64:0] ring = 65'h1_2345_6789_abcd_ef01;
  wire [32:0] window = ring[3*place[10:6]+:33];
  always @(posedge clk) ring <= ~ring;

  for (genvar k = 0; k < 33; k++) begin : lanes
    reg once = 0, twice = 0;
    reg [10:0] up = 0;
    reg [15:0] down = 0;
    always @(posedge clk) begin
      once  <= window[k];
      twice <= once;
      up    <= window[k] && twice ? up + 1'b1 : up - 1'b1;
      if (window[k] && !twice) down <= down - 2'd2;
    end
    assign ups[11*k+:11] = up;
    assign downs[16*k+:16] = down;
  end
endmodule
