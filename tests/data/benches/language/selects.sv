`include "check.svh"
module flip (input logic [3:0] in[2:0], output logic [3:0] out[0:2]);
  assign out = in;
endmodule

module invert (input a, output y);
  assign y = ~a;
endmodule

module tb;
  typedef struct {
    byte tag = 7;
    logic [3:0] items[2];
  } record_t;
  logic [0:7] up = 8'b1000_0110;
  logic [3:-4] around = 8'ha5;
  logic [3:0] rising[0:2] = '{1, 2, 3}, falling[2:0], through[2:0];
  byte grid[0:1][1:0] = '{'{1, 2}, '{3, 4}}, turned[1:0][0:1];
  record_t record;
  logic [3:0] a, b;
  wire [1:0] high;
  wire low;
  int i = -2;
  localparam int unsigned None = 0;
  logic [0:0] single = 1;
  logic [63:0] far = 64'h1_0000_0001;

  flip u (rising, through);
  invert each[2:0] (.a(3'b011), .y({high, low}));

  initial begin
    `CHECK(up[i+7+:2], 2'b11)
    `CHECK(around[None-1:-4], 4'h5)
    `CHECK($countones(single[None-1:0]), 1)
    `CHECK(up[i+3-:2], 2'b10)
    `CHECK(around[i+:4], 4'h9)
    `CHECK(around[far], 1'b0)
    around[i-1-:4] = 4'b1000;  // Its two low bits hang outside.
    `CHECK(around, 8'ha6)
    falling = rising;
    `CHECK(falling[2], 1)
    turned = grid;
    `CHECK({turned[1][0], turned[1][1], turned[0][0]}, 24'h010203)
    grid[0][i+4] = 9;  // It must not land in the next row.
    `PRINTS(grid, "'{'{1, 2}, '{3, 4}}")
    '{a, b} = rising[1:2];
    `CHECK({a, b}, 8'h23)
    `CHECK(record.tag, 7)
    record.items = '{4'ha, 4'hb};
    `CHECK(shortint'(record), 16'h07ab)
    rising[i+3]++;
    rising[i+3] *= 3;
    #1;
    `PRINTS(through, "'{1, 9, 3}")
    `CHECK({high, low}, 3'b100)
    force a[1:0] = b[3:2];
    #1 `CHECK(a, 4'b0000)
    b = 4'b1100;
    #1 `CHECK(a, 4'b0011)
    $display("done");
  end
endmodule
