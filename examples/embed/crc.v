// A 32-bit CRC, a byte a cycle.
`include "polynomial.vh"

module crc (
    input  wire        clk,
    input  wire        start,
    input  wire [ 7:0] data,
    output wire [31:0] checksum
);
  reg [31:0] remainder, next;
  integer i;

  always @* begin
    next = remainder ^ {24'b0, data};
    for (i = 0; i < 8; i = i + 1) next = next >> 1 ^ (next[0] ? `POLYNOMIAL : 32'b0);
  end

  always @(posedge clk) remainder <= start ? ~32'b0 : next;
  assign checksum = ~remainder;
endmodule
