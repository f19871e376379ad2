`include "check.svh"
// Events on containers, and their sampled values, while a process changes them.
module tb;
  bit clk, pops = 1;
  int pending[$] = '{7}, waiting[$], by_key[int], sized[];
  int attempts;
  time woke;

  always #5 clk = !clk;
  always @(posedge clk)
    if (pops) begin
      void'(pending.pop_front());
      by_key[3] = 1;
      sized = new[2];
      pops <= 0;
    end
  assert property (@(posedge clk) pops |-> pending.size() == 1 && pending[$] == 7 && pending.sum() == 7 &&
                   7 inside {pending} && !by_key.exists(3) && by_key.num() == 0 && $size(sized) == 0)
    attempts++;

  // Nor does a process wake for what it did in its last pass.
  int arrivals[$], takes, sums;
  bit [3:0] a, b;
  task clear();
    a = 0;
  endtask
  always @(arrivals.size()) takes += arrivals.pop_front() + 1;
  always @(a + b) begin
    sums++;
    clear();
  end

  initial begin
    #1 waiting.push_back(1);
    @(waiting.size()) woke = $time;
  end

  initial begin
    #3 waiting.delete();
    arrivals.push_back(4);
    a = 1;
    #13 `CHECK(woke, 3)
    `CHECK(attempts > 0, 1)
    `CHECK({takes, sums}, {32'd5, 32'd1})
    $display("done");
    $finish;
  end
endmodule
