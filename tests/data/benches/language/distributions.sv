// Of 400 draws, the count lies within five deviations of what is due.
`define OFTEN(object, holds, chance, extra) \
  count = 0; \
  repeat (400) if (!(object.randomize() extra)) $error("no solution"); else count += holds; \
  if ((count - 400.0 * chance) ** 2 > 25 * 400.0 * chance * (1 - chance)) $error("%0d of 400", count);

class mirrored;
  rand bit [1:0] burst[3], palindrome[3], ahead[3], down[2:0];
  constraint own {
    foreach (burst[i]) burst[i] == burst[0] + 2'(i);
    foreach (palindrome[i]) palindrome[i] == palindrome[2-i];
    foreach (ahead[i]) if (i < 2) ahead[i] == ahead[i+1];
    foreach (down[i]) if (i > 0) down[i] == down[i-1];
  }
endclass

class chained;
  rand bit a, b, c;
  constraint second {if (b) c dist {0 := 1, 1 := 1}; else c dist {0 := 3, 1 := 1};}
  constraint first {if (a) b dist {0 := 9, 1 := 1}; else b dist {0 := 18, 1 := 2};}
endclass

class rare;
  rand bit x, hard;
  constraint firm {hard dist {0 := 9, 1 := 1};}
  constraint seldom {soft x dist {0 := 9, 1 := 1};}
endclass

class common extends rare;
  constraint mostly {soft x dist {0 := 1, 1 := 9}; soft hard dist {0 := 1, 1 := 9};}
endclass

class summed;
  rand bit [7:0] parts[];
  rand bit is_hard;
  constraint total {parts.size() inside {[1:2]}; is_hard -> parts.sum() with (int'(item)) == 3;}
  constraint mix {is_hard dist {0 := 1, 1 := 3};}
endclass

class tied;
  rand bit [1:0] d[2];
  constraint each {foreach (d[i]) if (i == 0) d[i] dist {1 := 9, 2 := 1}; d[0] == 1 -> d[1] == 0;}
endclass

module tb;
  mirrored m = new;
  chained c = new;
  rare r = new;
  common o = new;
  summed s = new;
  tied t = new;
  bit [5:0] last;
  bit list[];
  int count;

  function bit repeats();
    repeats = m.ahead[0] == last[1:0] || m.down[0] == last[3:2];
    last = {m.down[0], m.ahead[0]};
  endfunction

  initial begin
    `OFTEN(m, m.burst[0] == 3 || m.palindrome[0] == 3, 0.4375, )
    `OFTEN(m, repeats(), 0.4375, )
    `OFTEN(c, c.b, 0.1, )
    `OFTEN(c, c.b, 0.1, with {disable soft a;})
    `OFTEN(r, r.x, 0.9, with {x dist {0 := 1, 1 := 9};})
    `OFTEN(o, o.x && !o.hard, 0.81, )
    `OFTEN(o, o.x && !o.hard, 0.81, with {!x dist {0 := 9, 1 := 1};})
    `OFTEN(s, s.is_hard && s.parts.size() == 2, 0.375, )
    `OFTEN(t, t.d[0] == 1, 0.9, )
    if (!std::randomize(list) with {list.size() > 2000;} || list.size() > 2048) $error("%0d", list.size());
    $display("done");
    $finish;
  end
endmodule
