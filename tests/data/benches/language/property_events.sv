`include "check.svh"
// An event on a property sees a change that is undone at once, as one on a variable does.
class cell_of_flags;
  bit go;
  logic [3:0] bits = 0;
  string name;
  rand bit [7:0] drawn;
  int starts;

  task count_starts();
    forever @(posedge go) starts++;
  endtask
  function void pulse();
    go = 1;
    go = 0;
  endfunction
endclass

module tb;
  cell_of_flags first = new, second = new, followed = first;
  bit is_enabled;
  int rises, falls, changes, gated, others, draws;

  always @(posedge followed.go) rises++;
  always @(negedge first.go) falls++;
  always @(first.bits or first.name) changes++;
  always @(posedge first.go iff is_enabled) gated++;
  always @(first.drawn) draws++;
  always @(second.go) others++;

  initial begin
    fork
      first.count_starts();
    join_none
    #1 first.pulse();
    #1 `CHECK({rises, falls, first.starts, gated, others}, {32'd1, 32'd1, 32'd1, 32'd0, 32'd0})
    is_enabled = 1;
    first.go = 0;
    #1 `CHECK({rises, falls}, {32'd1, 32'd1})
    first.pulse();
    #1 `CHECK(gated, 1)

    first.bits[2] = 1;
    first.bits[2] = 0;
    #1 first.name = "a";
    first.name = "";
    #1 first.bits++;
    {first.bits, second.bits} = 0;
    #1 second.bits = 3;
    #1 `CHECK(changes, 3)

    // Another object has other counts, which is no event. Nor is the reuse of a collected one's room.
    followed = second;
    #1 `CHECK(rises, 2)
    first.pulse();
    #1 `CHECK(rises, 2)
    second.pulse();
    #1 `CHECK({rises, others}, {32'd3, 32'd1})
    second = new;
    repeat (5000) begin
      followed = new;
      followed.pulse();
    end
    #1 `CHECK(rises, 3)

    // Values that randomize() tries and drops are no changes.
    `CHECK(first.randomize() with {drawn * drawn == 8'd2;}, 0)
    #1 `CHECK(draws, 0)
    $display("done");
    $finish;
  end
endmodule
