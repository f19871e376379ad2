`include "check.svh"
// What must be evaluated once, at once, or not at all.
module tb;
  typedef struct {
    int a;
    int b = 7;
  } pair_t;
  pair_t by_key[int], queue[$];
  logic [3:0] ack = 4'b0010;
  int counts[4], i, calls, seed = 5, first, forced, values[$];
  string text = "abc";

  task await_ack(input int k);
    @(posedge ack[k]);
  endtask
  task bump(inout int value);
    value++;
  endtask
  function int counted();
    return ++calls;
  endfunction

  initial begin
    fork
      #5 ack = 0;
      #9 ack = 4'b0010;
    join_none
    await_ack(1);  // The bit is 1 already, which is no edge.
    `CHECK($time, 9)

    bump(counts[i++]);
    `CHECK({i, counts[0]}, {32'd1, 32'd1})
    text[counted()] += 1;
    `CHECK(text, "acc")
    if (i == 0) force forced = counted();
    #1 `CHECK(calls, 1)

    by_key[1].a = 3;
    `CHECK(by_key[1].b, 7)
    `CHECK(by_key[2].b, 7)
    `CHECK(by_key.size(), 1)
    `CHECK(queue[0].b, 7)

    first = $urandom(seed);
    `CHECK($urandom(seed) == first, 0)
    seed = 5;
    `CHECK($urandom(seed), first)

    for (int n = 0; n < 9000; n++) values = {values, n / 2};
    values = values.unique();
    `CHECK(values.size(), 4500)
    $display("done");
  end
endmodule
