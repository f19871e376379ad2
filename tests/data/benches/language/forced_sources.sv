`include "check.svh"
// A force follows its source: also from a task, and if the source is back at its old value when logic settles.
module tb;
  logic [1:0] first = 1, assigned;
  wire [1:0] second = 1;
  bit [1:0] third;
  bit [1:0] by_logic;
  wire [1:0] seen = keeper.kept, behind_logic = by_logic;

  task keeper();
    bit [1:0] kept;
  endtask

  function void hold();
    force by_logic = first;
  endfunction
  always_comb if (third != 0) hold();
  always_comb if (assigned != 0) hold();

  task force_chain();
    first = 0;
    force second = first;
    force third = second;
    assign assigned = second;
    `CHECK({second, third, assigned}, 0)
    first = 1;
  endtask

  initial begin
    repeat (2) begin
      #1 force_chain();
      #1 `CHECK({second, third, assigned}, 6'b01_01_01)
    end
    first = 2;
    #1 `CHECK({second, third, assigned}, 6'b10_10_10)
    force keeper.kept = first;
    #1 first = 3;
    #1 `CHECK({seen, behind_logic}, 4'b11_11)
    $display("done");
    $finish;
  end
endmodule
