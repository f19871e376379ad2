`include "check.svh"
module tb;
  bit clk, enable, reset;
  logic [7:0] memory[4], late, seen;
  event ready[2];
  int wakes, order[$], at;

  task automatic await_bit(int index);
    @(posedge seen[index]);
  endtask
  task automatic await_event(event which);
    @which order.push_back(-1);
  endtask
  task automatic double_later(ref int value);
    #2 value *= 2;
  endtask

  always #5 clk = !clk;
  always @(posedge clk iff enable or posedge reset) wakes++;

  initial begin
    #12 enable = 1;
    #10 enable = 0;
    #10 reset = 1;
    #1 `CHECK(wakes, 2)

    // The index and the value are those of now; the store comes two edges on.
    at = 1;
    memory[at] <= repeat (2) @(posedge clk) 8'(at + 4);
    at = 2;
    #3 `CHECK(memory[1], 0)
    #10 `CHECK(memory[1], 5)

    seen = 0;
    fork
      await_bit(3);
      begin
        #1 seen = 1;
        #1 seen = 8;
        #1 seen = 0;
      end
    join_any
    `CHECK($time, 48)

    for (int i = 0; i < 3; i++)
      fork
        automatic int mine = i;
        #(3 - mine) order.push_back(mine);
      join_none
    fork
      await_event(ready[1]);
      #1 ->ready[0];
      #4 ->ready[1];
      double_later(at);
    join
    `PRINTS(order, "'{2, 1, 0, -1}")
    `CHECK(at, 4)

    late = 0;
    begin : outer
      fork
        #5 late = 1;
      join_none
      #1 disable outer;
    end
    #10 `CHECK(late, 0)
    $display("done");
    $finish;
  end
endmodule
