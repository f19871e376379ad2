`include "check.svh"
primitive majority(output y, input a, b, c);
  table
    1 1 ? : 1;
    1 ? 1 : 1;
    ? 1 1 : 1;
    0 0 ? : 0;
    0 ? 0 : 0;
    ? 0 0 : 0;
  endtable
endprimitive

primitive flop(output reg q = 1, input d, clk, clear);
  table
    ? ?    1    : ? : 0;
    0 (01) 0    : ? : 0;
    1 (01) 0    : ? : 1;
    ? (?0) ?    : ? : -;
    * ?    ?    : ? : -;
    ? ?    (10) : ? : -;
  endtable
endprimitive

module tb;
  bit d, clk, clear, enable;
  wire vote, open_vote, q, bus, other;
  wire #3 slow;
  majority (vote, d, clk, 1'b1);
  majority named (open_vote, 1'b1, , 1'b1);
  flop (q, d, clk, clear);
  notif1 (bus, enable, enable);
  pullup (bus);
  tran (bus, other);
  assign #2 slow = enable;

  initial begin
    #1 `CHECK({vote, q, other}, 3'b011)
    `CHECK(open_vote, 1)
    clk = 1;
    #1 `CHECK({vote, q}, 2'b10)
    d = 1;
    clk = 0;
    #1 `CHECK(q, 0)
    clk = 1;
    #1 `CHECK(q, 1)
    clear = 1;
    enable = 1;
    #4 `CHECK({q, other, slow}, 3'b000)
    #2 `CHECK(slow, 1)
    $display("done");
  end
endmodule
