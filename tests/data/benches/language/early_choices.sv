`include "check.svh"
// What a call or a wait chooses at its start, and whose mode rand_mode() sets.
class inner;
  rand bit [7:0] size;
  int hooks;
  constraint fixed {size == 5;}
  function void pre_randomize();
    hooks++;
  endfunction
endclass

class outer;
  rand inner part = new;
  inner plain = new;
endclass

module tb;
  mailbox #(int) numbers = new;
  int taken[2], index;
  event awaited, other;
  outer whole = new;

  initial @(awaited) $error("this event is never triggered");

  initial begin
    fork
      numbers.get(taken[index]);
      #1 begin
        index = 1;
        numbers.put(5);
      end
    join
    `PRINTS(taken, "'{5, 0}")

    awaited = other;
    #1 ->other;

    whole.part.rand_mode(0);
    `CHECK(whole.randomize(), 1)
    `CHECK({whole.part.hooks, whole.part.size}, 0)
    `CHECK(whole.part.randomize(), 1)
    `CHECK(whole.part.size, 5)
    whole.plain.rand_mode(0);
    `CHECK(whole.plain.size.rand_mode(), 0)
    #1 $display("done");
    $finish;
  end
endmodule
