// Several instances of each kind of cell, connected in each way that a copy of a cell can be.
primitive pick(output y, input a, b, s);
  table 0 ? 0 : 0; 1 ? 0 : 1; ? 0 1 : 0; ? 1 1 : 1; endtable
endprimitive
primitive store(output reg q, input d, clock, clear);
  table 0 r ? : ? : 0; 1 r 0 : ? : 1; ? ? 1 : ? : 0; ? n ? : ? : -; * ? ? : ? : -; ? ? n : ? : -; endtable
endprimitive

module AOI(output Y, input A, B, C); wire both; supply1 VDD; and (both, A, B, VDD); nor (Y, both, C); endmodule
module WRAPPED(Y, A, B, C); input A, B, C; output Y; AOI base(.C(C), .B(B), .A(A), .Y(Y)); endmodule
module HALF(output S, C, input A, B); wire n = ~(A & B); assign S = (A | B) & n, C = ~n; endmodule
module MUX(output Y, input A, B, S); pick (Y, A, B, S); endmodule
module TRI(output Y, input A, E); bufif1 (Y, A, E); endmodule
module KEEP(output Y); pullup (Y); endmodule
module LUT #(parameter [3:0] INIT = 0) (output Y, input A, input B = 1);
  function look(input [1:0] index); look = INIT[index]; endfunction
  assign Y = look({B, A});
endmodule
module WIDE(output [1:0] Y, input signed [1:0] A); assign Y = -A; endmodule
module DFF(output reg Q = 1, input D, CK); always @(posedge CK) Q <= D; endmodule
module DFFR(output Q, input D, CK, RN);
  wire clear, state;
  not (clear, RN);
  store (state, D, CK, clear);
  buf (Q, state);
endmodule

module netlist(input clk, input [0:7] in, output [22:0] out, output peek);
  wire a, b, c, bus, other;
  wire [5:4] two, more;
  reg held = 0;
  logic assigned;
  always @(posedge clk) held <= in[7];
  AOI a0(a, in[0], in[1], in[2]);
  AOI a1(b, a, in[3], held);
  AOI a2(assigned, b, in[4], in[5]);
  AOI named(out[0], a, b, assigned);
  assign peek = named.both;
  WRAPPED w0(.A(a), .B(in[6]), .C(1'b0), .Y(c));
  WRAPPED w1(.A(c), .B(in[0]), .C(1'b0), .Y(out[1]));
  WRAPPED w2(.A(c), .B(in[1]), .C(1'b1), .Y(out[2]));
  HALF h0(out[3], , a, b);
  HALF h1(out[4], , b, c);
  HALF h2(out[5], out[6], in[2], in[3]);
  HALF h3(out[7], out[8], in[4], in[4]);
  MUX m0(out[9], a, b, c);
  MUX m1(out[10], in[1], in[2], in);
  TRI t0(other, a, in[0]);
  TRI t1(bus, b, in[1]);
  KEEP k0(other);
  KEEP k1(bus);
  assign out[12:11] = {bus, other};
  LUT #(.INIT(4'h6)) l0(.Y(out[13]), .A(a));
  LUT #(.INIT(4'h6)) l1(.Y(out[14]), .A(b));
  LUT #(.INIT(4'h8)) l2(.Y(out[15]), .A(c));
  WIDE v0(two, a);
  WIDE v1(more, two);
  WIDE v2(out[16], more[5]);
  assign out[17] = ^more;
  DFF f0(out[18], a, clk);
  DFF f1(out[19], out[18], clk);
  DFF f2(out[20], held, clk);
  DFFR r0(out[21], b, clk, in[3]);
  DFFR r1(out[22], out[21], clk, in[6]);
endmodule

module tb;
  reg clk = 0;
  reg [7:0] in = 0;
  wire [22:0] out;
  netlist dut(clk, in, out, );
  initial begin
    repeat (200) begin #1 in = $random; #1 clk = 1; #1 $display("%b", out); clk = 0; end
    $finish;
  end
endmodule
