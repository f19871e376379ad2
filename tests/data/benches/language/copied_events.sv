`include "check.svh"
// A copy of an array, a structure or an object shares the events in it.
class monitor;
  event starts[2];
  function new(event given[2]);
    starts = given;
  endfunction
endclass

module tb;
  typedef struct {
    event done;
    int size;
  } request;
  event starts[2];
  request sent, taken;
  mailbox #(request) requests = new;
  monitor first, copy;
  bit [3:0] woke;

  task automatic await_second(event given[2]);
    @(given[1]) woke[0] = 1;
  endtask

  initial begin
    first = new(starts);
    copy = new first;
    requests.put(sent);
    requests.get(taken);
    fork
      await_second(starts);
      @(copy.starts[1]) woke[1] = 1;
      @(sent.done) woke[2] = 1;
      @(first.starts[0]) woke[3] = 1;
    join_none
    #1 ->starts[1];
    ->taken.done;
    #1 `CHECK(woke, 4'b0111)
    $display("done");
    $finish;
  end
endmodule
