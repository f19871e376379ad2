`include "check.svh"
// Processes that draw with inline constraints start together, as any others do.
class item;
  rand int size;
endclass

module tb;
  item slow = new, quick = new;
  int number;

  initial begin
    void'(slow.randomize() with {size > 0;});
    #10 `CHECK($time, 10)
    $display("done");
    $finish;
  end
  initial begin
    void'(quick.randomize() with {size > 0;});
    #2 `CHECK($time, 2)
  end
  initial begin
    void'(std::randomize(number) with {number > 0;});
    forever #3 `CHECK($time % 3, 0)
  end
  final `CHECK(quick.size > 0 && number > 0, 1)
endmodule
