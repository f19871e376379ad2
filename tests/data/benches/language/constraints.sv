`include "check.svh"
`define ALWAYS(call, holds) \
  repeat (6) if (!(call) || !(holds)) $error("no solution, or a wrong one");

typedef enum bit [2:0] {Idle = 1, Read = 4, Write = 6} kind_t;

class header;
  rand bit [7:0] length;
  int hooks;
  constraint short {length inside {[1:6]};}
  function void pre_randomize();
    hooks += 1;
  endfunction
  function void post_randomize();
    hooks += 100;
  endfunction
endclass

class packet;
  rand kind_t kind;
  rand bit [31:0] address;
  rand byte unsigned data[];
  rand header head = new;
  rand bit [7:0] parity;
  int limit = 64;
  constraint place {
    if (kind == Idle) address == 0;
    else address inside {[32'h1000:32'h1fff]};
    address % 4 == 0;
  }
  constraint body {
    data.size() == head.length;
    foreach (data[i]) data[i] < limit;
  }
  constraint liking {soft parity == 3;}
  function bit is_legal();
    foreach (data[i]) if (data[i] >= limit) return 0;
    return data.size() == head.length && address[1:0] == 0 && kind.name() != "" &&
           (kind == Idle ? address == 0 : address[31:12] == 1);
  endfunction
  function bit copy_parity(packet other);
    return other.randomize() with {this.parity == local::parity + 1; kind != local::this.kind;};
  endfunction
endclass

class puzzle;
  typedef struct {
    rand bit [3:0] drawn;
    bit [3:0] given;
  } half_t;
  rand bit [7:0] parts[$];
  rand bit [2:0] order[8];
  rand bit [1:0] grid[][];
  rand half_t half;
  rand header heads[2];
  rand bit [15:0] x, y;
  rand bit [127:0] wide;
  function int triple(int number);
    return 3 * number;
  endfunction
  constraint total {parts.size() inside {[1:6]}; parts.sum() with (int'(item)) == 1000;}
  constraint shuffled {unique {order};}
  constraint jagged {
    grid.size() == 2;
    foreach (grid[i]) grid[i].size() == i + 1;
    foreach (grid[i, j]) grid[i][j] == i + j;
  }
  constraint halves {half.drawn == half.given + 1;}
  constraint rising {foreach (heads[i]) if (i > 0) heads[i].length > heads[i-1].length + 3;}
  constraint called {x < 50; y == triple(x);}
  constraint sparse {$countones(wide) == 2; wide[half.drawn] == 1;}
endclass

class dealer;
  randc bit [3:0] card;
  rand bit [7:0] free;
  bit [7:0] fixed;
  constraint low {card < 5;}
  constraint bound {free > fixed;}
endclass

module tb;
  packet p = new, q = new;
  puzzle z = new;
  dealer d = new;
  bit [15:0] dealt, a, b;
  int count, choices[$] = {3, -9, 3, 40}, list[];

  initial begin
    `ALWAYS(p.randomize(), p.is_legal() && p.parity == 3)
    `CHECK(p.head.hooks, 606)
    `ALWAYS(p.randomize() with {parity > 200; head.length == 2;}, p.is_legal() && p.parity > 200)
    `ALWAYS(p.randomize() with {soft parity == 9; soft p.kind == Write;}, p.parity == 9 && p.kind == Write)
    `ALWAYS(p.copy_parity(q), q.parity == 10 && q.kind != Write && q.is_legal())
    `ALWAYS(p.randomize() with {disable soft parity; parity dist {1 := 0, [2:3] :/ 0, 7 := 1};}, p.parity == 7)

    // A failure changes nothing, and calls no post_randomize().
    q = new p;
    count = p.head.hooks;
    p.limit = 0;
    `CHECK(p.randomize(), 0)
    `CHECK(p.data == q.data && p.address == q.address && p.head.hooks == count + 1, 1)
    p.body.constraint_mode(0);
    p.address.rand_mode(0);
    `ALWAYS(p.randomize(), p.address == q.address && p.data.size() == q.data.size())
    `CHECK(p.body.constraint_mode() * 2 + p.kind.rand_mode(), 1)

    foreach (z.heads[i]) z.heads[i] = new;
    z.half.given = 6;
    repeat (2) begin
      `CHECK(z.randomize(), 1)
      dealt = 0;
      foreach (z.order[i]) dealt[z.order[i]] = 1;
      `CHECK({dealt, z.half.drawn, z.half.given}, 24'h00ff76)
      `CHECK(z.parts.sum() with (int'(item)), 1000)
      `PRINTS(z.grid, "'{'{0}, '{1, 2}}")
      `CHECK(z.heads[1].length > z.heads[0].length + 3 && z.heads[1].length <= 6 && z.y == 3 * z.x, 1)
      `CHECK($countones(z.wide) == 2 && z.wide[7], 1)
    end
    `CHECK(z.randomize() with {parts.size() < 4;}, 0)

    repeat (2) begin
      dealt = 0;
      repeat (5) if (d.randomize()) dealt[d.card] = 1;
      `CHECK(dealt, 16'h1f)
    end
    d.free = 1;
    `ALWAYS(d.randomize(fixed), d.fixed == 0 && d.free == 1)
    `CHECK(d.randomize(null), 1)
    d.fixed = 255;
    `CHECK(d.randomize(null) + d.randomize(), 0)
    d.fixed = 0;
    d.srandom(5);
    void'(d.randomize(free));
    count = d.free;
    d.srandom(5);
    `CHECK(d.randomize(free) && d.free == count, 1)

    `ALWAYS(std::randomize(count) with {count inside {choices};}, count inside {choices})
    `ALWAYS(std::randomize(a, b) with {32'(a[7:0]) * b[7:0] == 241 * 251; a <= b; b < 256;}, a == 241 && b == 251)
    `ALWAYS(std::randomize(a) with {a[15:1] == 15'h4000 + (a[14:12] << 11);}, (a & 16'h8ffe) == 16'h8000)
    `ALWAYS(std::randomize(list) with {list.size() == 3; foreach (list[i]) list[i] == -i;}, list.sum() == -3)
    `CHECK(std::randomize(count) with {count > 5; 2 ** count == 16;}, 0)
    $display("done");
    $finish;
  end
endmodule
