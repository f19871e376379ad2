`include "check.svh"
package tables;
  localparam logic [7:0] Keyed[3:0] = '{0: 1, 2: 5, default: 0};
  function int running_total(int more);
    int total = 10;
    total += more;
    return total;
  endfunction
endpackage

module child #(parameter logic [3:0][7:0] Packed = '0);
endmodule

module tb;
  import tables::*;
  localparam int First = running_total(1), Second = running_total(2);
  localparam logic [7:0] Derived = Keyed[2];
  localparam string Names[2] = '{"zero", "one"};
  localparam logic [15:0] Wide[1024] = '{5: 16'hbeef, default: 16'h1};
  logic [7:0] keyed[3:0] = '{0: 1, 2: 5, default: 0};
  int calls, i = 2;
  child #(.Packed('{0: 8'h11, 3: 8'h44, default: 0})) u ();

  function bit counted();
    calls++;
    return 1;
  endfunction
  function int last_even(int value);
    if (value % 2 == 0) last_even = value;
  endfunction

  initial begin
    `CHECK(Keyed[0], 1)
    `CHECK(Keyed[i], 5)
    `CHECK(Derived, 5)
    `CHECK(keyed, Keyed)
    `CHECK(u.Packed, 32'h44000011)
    `CHECK(Wide[5], 16'hbeef)
    `CHECK(Wide[i + 3], 16'hbeef)
    `CHECK(Names[i-1], "one")
    // Each constant call starts afresh; at run time the static variable lives on.
    `CHECK({First, Second}, {32'd11, 32'd12})
    i = running_total(1);
    i = running_total(2);
    `CHECK(i, 13)
    i = last_even(4);
    i = last_even(5);
    `CHECK(i, 4)
    i = {{0{counted()}}, 1'b1};
    `CHECK(calls, 1)
    i = i > 5 && counted() ? int'(counted()) : 0;
    `CHECK(calls, 1)
    $display("done");
  end
endmodule
