// Strengths and z pass through ports of every direction, and delays are inertial.
`timescale 1ns/1ns
`include "check.svh"
module keeper(output [1:0] out);
  assign (weak0, weak1) out = 2'b10;
endmodule
module pulled(in, seen);
  input in;
  output seen;
  tri1 in;
  assign seen = in;
endmodule
module pad(inout [1:0] pin, input drive, input [1:0] value);
  assign pin = drive ? value : 'z;
endmodule

module tb;
  reg drive = 0, pulse = 0;
  reg [1:0] value = 2'b01;
  wire [1:0] kept;
  wire [3:0] bus;
  wire open, seen, late;
  wand all;
  keeper k(kept);
  pad first(kept, drive, value);
  pad second({bus[0], bus[3]}, drive, value);
  pulled p(open, seen);
  assign all = value[0], all = drive ? value[1] : 1'bz;
  assign #(2, 4) late = pulse;

  initial begin
    #10;
    `CHECK({kept, seen, all}, 4'b1011)
    `CHECK(bus, 4'bzzzz)
    drive = 1;
    #1 `CHECK({kept, all}, 3'b010)
    `CHECK(bus, 4'b1zz0)
    force second.pin = 2'b10;
    #1 `CHECK(second.pin, 2'b10)
    release second.pin;
    #1 `CHECK(bus, 4'b1zz0)
    pulse = 1;
    #3 `CHECK(late, 1'b1)
    pulse = 0;
    #3 pulse = 1;
    repeat (5) #1 `CHECK(late, 1'b1)
    $display("done");
    $finish;
  end
endmodule
