// Properties with local variables, and other uses of the past, beside loops over the recorded trace.
`include "check.svh"
module tb;
  localparam int TICKS = 60;
  bit clk, start, stop, reset;
  bit [2:0] v;
  bit [3:0] bits;
  bit starts[TICKS], stops[TICKS];
  bit [2:0] values[TICKS];
  bit [3:0] words[TICKS];
  int fixed, waited, summed, chosen, rose, implied, late, cased, now;

  property later;
    bit [2:0] x;
    (start, x = v) |-> ##2 v > x;
  endproperty
  property at_stop;
    bit [2:0] x;
    (start, x = v) |=> stop [-> 1] ##0 v != x;
  endproperty
  property sum;
    int total;
    (start, total = 0) ##1 (!stop, total += v) [* 0: $] ##1 stop |-> total < 8;
  endproperty
  sequence either(x);
    (start, x = v) or (stop, x = 3'(v + 1));
  endsequence
  property both_ways;
    bit [2:0] x;
    either(x) |=> v != x;
  endproperty
  default clocking @(posedge clk); endclocking
  assert property (later) else fixed++;
  assert property (at_stop) else waited++;
  assert property (sum) else summed++;
  assert property (both_ways) else chosen++;
  cover property (start implies stop) implied++;
  always assert property (@(posedge clk) case (v) 0, 9: start; 1'b1: stop; endcase) else cased++;
  always @(posedge clk) begin
    for (int j = 0; j < 4; j++) if (bits[j] && !$past(bits[j])) rose++;
    reset <= now == 7;
    assert property (disable iff (reset) now != 7 && now != 9) else late++;
  end

  initial begin
    int seed, expected[7];
    seed = 5;
    for (now = 0; now < TICKS; now++) begin
      {start, stop, v, bits} = 9'($random(seed));
      {starts[now], stops[now], values[now], words[now]} = {start, stop, v, bits};
      #1 clk = 1;
      #1 clk = 0;
    end
    foreach (starts[i]) begin
      automatic int end_at = i + 1, total = 0;
      for (; end_at < TICKS && !stops[end_at]; end_at++) total += values[end_at];
      if (starts[i] && i + 2 < TICKS && values[i+2] <= values[i]) expected[0]++;
      if (starts[i] && end_at < TICKS && values[end_at] == values[i]) expected[1]++;
      if (starts[i] && end_at < TICKS && total >= 8) expected[2]++;
      if (i + 1 < TICKS && (starts[i] && values[i+1] == values[i] || stops[i] && values[i+1] == 3'(values[i] + 1)))
        expected[3]++;
      expected[4] += $countones(words[i] & ~(i == 0 ? 4'b0 : words[i-1]));
      expected[6] += values[i] == 0 && !starts[i] || values[i] == 1 && !stops[i];
      expected[5] += starts[i] && stops[i];
    end
    foreach (expected[i]) `CHECK(expected[i] > 0, 1)
    `CHECK(fixed, expected[0])
    `CHECK(waited, expected[1])
    `CHECK(summed, expected[2])
    `CHECK(chosen, expected[3])
    `CHECK(rose, expected[4])
    `CHECK(implied, expected[5])
    `CHECK(cased, expected[6])
    `CHECK(late, 1)  // The reset that comes with the first failure disables it.
    $display("done");
  end
endmodule
