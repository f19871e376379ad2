`include "check.svh"
// A variable has the same events whether or not something forces it at another time.
module listener (input [7:0] level);
  int changes;
  always @(level) changes++;
endmodule

module tb;
  logic own = 0, flag = 0, go = 1, reset_n;
  logic [7:0] count = 0, quiet = 0;
  int flags, pulses, resets;
  listener behind_port (quiet);

  logic [7:0] driven = 0, later = 0;
  clocking edges @(posedge go);
    output driven;
  endclocking
  initial begin
    automatic int low = 4;
    edges.driven <= 2;
    later[low+:4] <= @(own) 5;
    low = 0;
    #2 `CHECK({driven, later}, 16'h0250)
    force {driven, later} = 0;
  end

  always @(flag) begin
    flags++;
    flag = 0;
  end
  always @(posedge go) pulses++;
  always @(negedge reset_n) resets++;
  initial reset_n = 0;

  initial begin
    #1 own = 1;
    @(own) `CHECK($time, 3)
    force count = 8'hfe;
    release count;
    @(count) `CHECK({$time == 5, count}, 9'h1ff)
  end

  initial begin
    #1 go = 0;
    go = 1;
    repeat (2) #1 flag = 1;
    own = 0;
    #2 count <= count + 1;
    #1 `CHECK({flags, pulses, resets, behind_port.changes}, {32'd2, 32'd1, 32'd1, 32'd0})
    force {own, flag, go, reset_n, quiet} = 0;
    $display("done");
    $finish;
  end
endmodule
