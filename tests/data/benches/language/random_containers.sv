`include "check.svh"

class tables;
  rand int by_name[string];
  rand bit [7:0] by_address[bit [95:0]];
  rand bit [3:0] nested[string][longint];
  constraint legal {
    foreach (by_name[name]) by_name[name] inside {[1:9]};
    by_name["low"] + 7 == by_name["high"];
    by_address[96'h1_0000_0000] == 5;
    by_address[96'h2_0000_0000] > 250;
    foreach (nested[name, key]) nested[name][key] * 3 == 3 * (name.len() + (key >> 40));
  }
endclass

class decks;
  randc bit [1:0] fixed[3];
  randc bit [2:0] sized[];
  constraint legal {
    sized.size() == 2;
    foreach (sized[i]) sized[i] < 4;
  }
endclass

class bounded;
  rand int x;
  int limit = 1000;
endclass

module top;
  tables t = new;
  decks d = new;
  bounded b = new;
  bit [3:0] dealt[5];
  int limit = 3;

  initial begin
    t.by_name = '{"low": 0, "high": 0, "other": 0};
    t.by_address = '{96'h1_0000_0000: 0, 96'h2_0000_0000: 0};
    t.nested["a"][0] = 0;
    t.nested["a"][64'd1 << 40] = 0;
    t.nested["bcd"][0] = 0;
    repeat (6) begin
      `CHECK(t.randomize(), 1)
      `CHECK(t.by_name["high"] - t.by_name["low"], 7)
      `CHECK(t.by_name["other"] inside {[1:9]} && t.by_name.size() == 3, 1)
      `CHECK(t.by_address[96'h1_0000_0000] == 5 && t.by_address[96'h2_0000_0000] > 250, 1)
      `CHECK({t.nested["a"][0], t.nested["a"][64'd1 << 40], t.nested["bcd"][0]}, 12'h123)
    end
    `CHECK(t.randomize() with {by_name["missing"] == 1;}, 0)

    repeat (3) begin
      dealt = '{default: 0};
      repeat (4) begin
        `CHECK(d.randomize(), 1)
        foreach (d.fixed[i]) dealt[i][d.fixed[i]] = 1;
        foreach (d.sized[i]) dealt[3 + i][d.sized[i]] = 1;
      end
      foreach (dealt[i]) `CHECK(dealt[i], 4'hf)
    end

    `CHECK(b.randomize() with () {b.x == limit;} && b.x == 3, 1)
    `CHECK(b.randomize() with {x == limit;} && b.x == 1000, 1)
    $display("done");
    $finish;
  end
endmodule
