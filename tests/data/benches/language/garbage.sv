// Each object here has one holder, while enough others are made to reuse any slot that was wrongly freed.
`include "check.svh"
class cell_t;
  int value;
  cell_t next;
  byte payload[];
  function new(int value, cell_t next = null);
    this.value = value;
    this.next = next;
    payload = new[8];
  endfunction
  task late(output int seen);
    #2 seen = value;
  endtask
endclass

module tb;
  typedef struct {
    int number;
    cell_t held;
  } record_t;
  cell_t later, ring;
  record_t records[string];
  bit keys[cell_t];
  mailbox #(cell_t) box = new;
  int total, seen, rounds = 3;

  function automatic cell_t make(int value);
    make = new(value);
    churn();
  endfunction
  function automatic void churn();
    repeat (80) begin
      cell_t loop = new(-1);
      loop.next = loop;
    end
  endfunction
  function automatic int sum(cell_t a, cell_t b);
    churn();
    return a.value + b.value;
  endfunction
  function automatic int deep(int depth);
    cell_t own[$] = {make(depth)};
    return (depth == 0 ? 0 : deep(depth - 1)) + own[0].value;
  endfunction
  task automatic leave_behind(int value, output cell_t result);
    cell_t shared = new(0);
    fork
      #1 shared = new(value);
      #3 total += shared.value;
      #1 result = new(-5);
    join_none
  endtask
  task automatic hold_for_ever();
    cell_t own = new(1);
    #1000000 total += own.value;
  endtask
  task automatic fill(ref int target);
    churn();
    target = -7;
  endtask

  initial forever #1 churn();

  initial begin
    cell_t own;
    void'($value$plusargs("rounds=%d", rounds));
    `CHECK(sum(make(1), make(2)), 3)
    `CHECK(deep(4), 10)
    records["a"].held = make(3);
    keys[make(4)] = 1;
    box.put(make(5));
    later <= #3 make(6);
    ring = new(7, make(8));
    ring.next.next = ring;
    for (int i = 1; i <= 3; i++) begin
      automatic cell_t mine = new(100 * i);
      leave_behind(i, own);
      fork
        #2 total += mine.value;
      join_none
    end
    make(9).late(seen);
    #2 `CHECK(total + seen, 615)
    box.get(own);
    `CHECK(records["a"].held.value + own.value + later.value + ring.next.next.next.value, 22)
    foreach (keys[key]) `CHECK(key.value, 4)

    // What ended processes and unwound calls held is given back.
    repeat (rounds) begin
      fork
        hold_for_ever();
        #1;
      join_any
      disable fork;
      fork
        #1 disable patient;
      join_none
      begin : patient
        hold_for_ever();
      end
    end
    $display("done");
    $finish;
  end
endmodule
