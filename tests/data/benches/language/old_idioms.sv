`include "check.svh"
module sized;
  parameter Width = 0, Fill = 4'd0;
  initial `CHECK(Width, 8)
endmodule

localparam Depth = 3;
enum {Idle = 7} outer_state;
class late_member;
  function int depth;
    return Depth;
  endfunction
  int Depth = 4;
endclass
module early_names;
  localparam Outer = Depth, Inner = Later;
  localparam Depth = 5, Later = 6;
  localparam int Early = Idle, Ahead = Busy;
  typedef enum {Idle = 2, Busy} state_t;
  initial `CHECK({Early, Ahead, Idle}, {32'd7, 32'd3, 32'd2})
  wire [3:0] net = 4'd1;
  if (1) begin : inside_it
    wire [3:0] copy = net;
    wire [3:0] net = 4'd2;
  end
  late_member object = new;
  initial `CHECK(object.depth(), 4)
  initial #1 `CHECK({Outer, Inner, Depth, inside_it.copy}, {32'd3, 32'd6, 32'd5, 4'd1})
endmodule

module tb;
  sized #8 bare ();
  sized #(8, '1) filled ();
  localparam One = '1, Pair = {One, One};
  initial `CHECK({$bits(filled.Fill), filled.Fill, Pair}, {32'd1, 3'b111})
  early_names names ();
  localparam IsZ = {7'dz_ === 7'bz, 70'sD?__ === 70'bz, 7'dx_ === 7'bx};
  localparam real Rounded = $itor(10.4) + $itor(-2.5);
  initial `CHECK({IsZ, Rounded == 7.0, $itor(0.6) == 1.0}, 5'b11111)

  // Each `always` reads what the `initial` above it has set.
  logic clk, slow, called;
  integer half;
  initial {clk, slow, called, half} = {3'b111, 32'd4};
  always clk = #5 ~clk;
  always #(half) slow = ~slow;
  task tick;
    called = #5 ~called;
  endtask
  always tick;
  initial begin
    #3 `CHECK({clk, slow, called}, 3'b111)
    #3 `CHECK({clk, slow, called}, 3'b000)
    $display("done");
    $finish;
  end
endmodule
