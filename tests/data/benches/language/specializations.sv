`include "check.svh"
// A class has one specialization for types that match, and one for each width of an untyped parameter.
interface bus #(int WIDTH = 4) (input bit clk);
  logic [WIDTH-1:0] data = 0;
  clocking drives @(posedge clk);
    output data;
  endclocking
endinterface

class store #(type T = int);
  static int stored;
endclass

class sized #(VALUE = 1);
  static int width = $bits(VALUE);
endclass

module tb;
  typedef byte unsigned octet;
  typedef octet octets[$];
  typedef bit [7:0] vectors[$];
  typedef virtual bus #(8) wide_bus;
  bit clk;
  bus #(8) wide (clk);
  wide_bus port = wide;
  mailbox #(octet) octet_box = new;
  mailbox #(bit [7:0]) vector_box = octet_box;

  always #5 clk = !clk;
  task automatic drive_after(int cycles);
    port.drives.data <= ##cycles 8'd9;
  endtask

  initial begin
    store#(int unsigned)::stored = 1;
    store#(integer)::stored = 2;
    store#(octets)::stored = 3;
    store#(wide_bus)::stored = 4;
    `CHECK(store#(bit [31:0])::stored, 1)
    `CHECK(store#(logic signed [31:0])::stored, 2)
    `CHECK(store#(vectors)::stored, 3)
    `CHECK(store#(virtual bus #(8))::stored, 4)
    `CHECK(store#(int)::stored + store#(bit [0:31])::stored + store#(virtual bus #(4))::stored, 0)
    `CHECK(sized#(4'd1)::width * 100 + sized#(8'd1)::width, 408)
    `CHECK(sized#(1'b1)::width * 100 + sized#(1)::width, 132)

    @(wide.drives) drive_after(2);
    @(wide.data) `CHECK($time, 25)
    $display("done");
    $finish;
  end
endmodule
