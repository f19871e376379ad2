// Each figure is worked out from IEEE 1800, chapter 19.
`include "check.svh"
`define BINS(item, wanted_covered, wanted_total) \
  begin void'(item.get_inst_coverage(covered, total)); `CHECK(covered, wanted_covered) `CHECK(total, wanted_total) end
module tb;
  typedef enum logic [1:0] {IDLE, BUSY, DONE} state_t;
  int covered, total;

  covergroup values with function sample (logic [3:0] v, byte s, state_t e, bit on);
    automatic_bins: coverpoint v {option.auto_bin_max = 3;}  // 0:4, 5:9 and 10:15
    states: coverpoint e;
    ranges: coverpoint v iff (on) {
      bins low = {[0 : 2], 5};
      bins each[] = {[6 : 8], 7};
      bins shared[4] = {[1 : 10], 1, 4, 7};  // 1 2 3, 4 5 6, 7 8 9 and 10 1 4 7
      bins beyond = {[16 : 20]};
      bins rest = default;
      ignore_bins no = {8};
    }
    signs: coverpoint s {
      bins negative = {[$ : -1]};
      bins top = {[100 : 1000]};
      bins thirds[] = {[0 : 9]} with (item % 3 == 0);
    }
    patterns: coverpoint v {
      wildcard bins odd = {4'b???1};
      wildcard bins high[] = {4'b11?0};
      wildcard bins gone = {4'b001?};
      wildcard ignore_bins twos = {4'b0?1?};
    }
    twice: coverpoint on {option.at_least = 2;}
  endgroup

  covergroup steps with function sample (int v);
    t: coverpoint v {
      bins plain = (1 => 2 => 3);
      bins lists[] = (1, 4 => 5, 6);
      bins thrice = (7 [* 3]);
      bins reached = (8 => 9 [-> 2] => 10);
      bins passed = (8 => 9 [= 2] => 10);
      ignore_bins never = (4 => 6);
    }
  endgroup

  covergroup pairs with function sample (bit [1:0] a, bit [1:0] b);
    ca: coverpoint a {option.weight = 0;}
    cb: coverpoint b {option.weight = 0; bins low = {0, 1}; bins middle = {1, 2}; bins three = {3};}
    all: cross ca, cb;
    some: cross ca, cb {
      option.weight = 3;
      bins zero = binsof (ca) intersect {0};
      bins large_sum = some with (ca + cb == 6);
      ignore_bins no = binsof (cb.middle) && !binsof (ca) intersect {[0 : 1]};
    }
  endgroup

  bit clk;
  int signal;
  covergroup clocked(ref int source, input int last, int offset) @(posedge clk);
    coverpoint source + offset {bins each[] = {[0 : last]};}
  endgroup

  values v = new;
  steps s = new;
  pairs p = new;
  clocked short_one = new(signal, 1, 0), many[2], absent;

  task feed(int list[]);
    foreach (list[i]) s.sample(list[i]);
  endtask

  initial begin
    `CHECK(v.get_inst_coverage() == 0, 1)
    v.sample(4, -5, IDLE, 1);
    `BINS(v.automatic_bins, 1, 3)
    `BINS(v.states, 1, 3)
    `BINS(v.ranges, 2, 7)
    `BINS(v.signs, 1, 6)
    `BINS(v.patterns, 0, 3)
    `BINS(v.twice, 0, 2)
    v.sample(7, 127, state_t'(3), 0);
    `BINS(v.states, 1, 3)
    `BINS(v.ranges, 2, 7)
    `BINS(v.patterns, 0, 3)
    v.sample(8, 6, DONE, 1);
    `BINS(v.ranges, 2, 7)
    `BINS(v.twice, 1, 2)
    v.stop();
    v.sample(15, 9, BUSY, 1);
    `BINS(v.automatic_bins, 2, 3)
    v.start();
    v.sample(15, 4, BUSY, 1);
    v.sample(14, 4, BUSY, 1);
    `BINS(v.automatic_bins, 3, 3)
    `BINS(v.signs, 3, 6)
    `BINS(v.patterns, 2, 3)

    feed('{1, 2, 4, 6, 7, 7, 3, 7});
    `BINS(s.t, 0, 7)
    feed('{1, 1, 2, 3, 4, 5, 7, 7, 7});
    `BINS(s.t, 3, 7)
    feed('{8, 0, 9, 0, 0, 9, 0, 10});
    `BINS(s.t, 4, 7)
    feed('{8, 9, 0, 9, 10});
    `BINS(s.t, 5, 7)

    p.sample(2, 1);
    `BINS(p.all, 2, 12)
    `BINS(p.some, 1, 8)
    p.sample(0, 1);
    p.sample(3, 3);
    `BINS(p.some, 3, 8)
    `CHECK($rtoi(1000 * p.get_inst_coverage()), 38541)  // (5/12 + 3 * 3/8) / 4

    foreach (many[i]) many[i] = new(signal, 3, 2 * i);
    `CHECK(absent == null, 1)
    repeat (3) begin
      #1 clk = 1;
      #1 clk = 0;
      signal++;
    end
    `BINS(short_one, 2, 2)
    `BINS(many[0], 3, 4)
    `BINS(many[1], 2, 4)
    `CHECK($rtoi(clocked::get_coverage()), 75)
    $display("done");
  end
endmodule
