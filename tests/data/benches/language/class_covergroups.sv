// Covergroups inside classes (IEEE 1800, 19.4).
`include "check.svh"
interface bus (input bit clk);
  bit [1:0] data;
endinterface

module tb;
  bit clk;

  class watcher #(int LAST = 3);
    bit [1:0] kind;
    bit       is_on = 1;
    covergroup seen;
      kinds: coverpoint kind iff (is_on) {bins each[] = {[0 : LAST]};}
      steps: coverpoint twice() {bins up = (0 => 2); bins down = (2 => 0);}
    endgroup
    function new();
      seen = new;
      seen.option.comment = "what came";
    endfunction
    function int twice();
      return 2 * kind;
    endfunction
    virtual function void take(bit [1:0] given);
      kind = given;
      seen.sample();
    endfunction
  endclass

  class item;
    rand bit [2:0] size;
  endclass

  class listener extends watcher #(1);
    item last = new;
    covergroup sizes @(posedge clk);
      coverpoint last.size;
    endgroup
    covergroup given with function sample (item it);
      coverpoint is_on;
      coverpoint kind iff (is_on);
      cross kind, is_on iff (kind != 0);
      coverpoint it.size {bins tiny = {[0 : 1]}; bins other = {[2 : 7]};}
    endgroup
    function new();
      sizes = new;
      given = new;
    endfunction
  endclass

  bus left (clk), right (clk);
  covergroup traffic(virtual bus port) @(posedge port.clk);
    type_option.merge_instances = 1;
    coverpoint port.data;
    idle: coverpoint port.data == 3 {type_option.weight = 0;}
  endgroup
  traffic on_left = new(left), on_right = new(right);

  watcher a = new, b = new, copy;
  listener c;
  item passing;
  initial begin
    a.take(0);
    b.take(3);
    a.take(1);
    b.is_on = 0;
    b.take(0);
    `CHECK($rtoi(a.seen.kinds.get_inst_coverage()), 50)
    `CHECK($rtoi(a.seen.steps.get_inst_coverage()), 50)
    `CHECK($rtoi(b.seen.kinds.get_inst_coverage()), 25)
    `CHECK($rtoi(b.seen.steps.get_inst_coverage()), 0)
    `CHECK($rtoi(100 * a.seen.get_coverage()), 3125)
    copy = new a;
    `CHECK(copy.seen == null, 1)
    `CHECK(a.seen == null, 0)

    c = new;
    c.take(1);
    `CHECK($rtoi(c.seen.kinds.get_inst_coverage()), 50)
    repeat (4) begin
      repeat (3000) passing = new;  // The collector runs.
      c.last.size++;
      right.data = 1;
      #1 clk = 1;
      #1 clk = 0;
    end
    `CHECK($rtoi(c.sizes.get_inst_coverage()), 50)
    `CHECK($rtoi(traffic::get_coverage()), 50)
    c.given.sample(c.last);
    `CHECK($rtoi(100 * c.given.get_inst_coverage()), 3437)  // (1/4 + 1/2 + 1/8 + 1/2) / 4
    $display("done");
  end
endmodule
