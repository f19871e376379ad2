`include "check.svh"
module sized;
  parameter Width = 0, Fill = 4'd0;
  initial `CHECK(Width, 8)
endmodule

module tb;
  sized #8 bare ();
  sized #(8, '1) filled ();
  localparam One = '1, Pair = {One, One};
  initial `CHECK({$bits(filled.Fill), filled.Fill, Pair}, {32'd1, 3'b111})

  // Each `always` reads what the `initial` above it has set.
  logic clk, slow;
  integer half;
  initial {clk, slow, half} = {2'b11, 32'd4};
  always clk = #5 ~clk;
  always #(half) slow = ~slow;
  initial begin
    #3 `CHECK({clk, slow}, 2'b11)
    #3 `CHECK({clk, slow}, 2'b00)
    $display("done");
    $finish;
  end
endmodule
