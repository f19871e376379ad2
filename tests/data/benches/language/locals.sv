`include "check.svh"
`timescale 1ns / 1ps

module top;
  int early, late, lanes[3];
  bit clock;
  int count, passes;

  task automatic store_after(real delay, int value);
    late <= #(delay / 2) value;
  endtask

  always #5 clock = !clock;
  always @(posedge clock) count <= count + 1;

  property counts_in_time;
    int last;
    realtime then;
    (1, last = count, then = $realtime) |=> count == last + 1 && $realtime - then == 10;
  endproperty
  cover property (@(posedge clock) counts_in_time) passes++;
  assert property (@(posedge clock) counts_in_time);

  initial begin
    automatic time delay = 2;
    early <= #delay 1;
    delay = 50;
    store_after(5, 7);
    foreach (lanes[i]) lanes[i] <= #(i + 1) 9;
    #1.9 `CHECK({early, late, lanes[0], lanes[1]}, {32'd0, 32'd0, 32'd9, 32'd0})
    #0.5 `CHECK({early, late, lanes[1], lanes[2]}, {32'd1, 32'd0, 32'd9, 32'd0})
    #0.2 `CHECK(late, 7)
    #40 `CHECK(passes, 3)
    $display("done");
    $finish;
  end
endmodule
