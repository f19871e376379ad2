// Sends frames over a byte stream. Each gets a CRC-8 and ends with END; a byte that looks like END or ESC
// is sent as ESC and then that byte with bit 5 inverted. It has a rare bug, which -DFIXED removes.
`timescale 1ns / 1ps
module framer (
    input  logic       clk, rst,
    input  logic       in_valid, in_last,
    input  logic [7:0] in_data,
    output logic       in_ready,
    output logic       out_valid,
    output logic [7:0] out_data,
    input  logic       out_ready
);
  localparam logic [7:0] END = 8'h7e, ESC = 8'h7d;
  localparam logic [1:0] DATA = 0, CHECK = 1, CLOSE = 2;

  logic [1:0] phase;
  logic [7:0] crc;
  logic escaped;  // ESC has gone out for the present byte.

  wire [7:0] present = phase == DATA ? in_data : crc;
  wire must_escape = phase != CLOSE && !escaped && (present == END || present == ESC);
  assign out_valid = phase != DATA || in_valid;
  assign out_data = phase == CLOSE ? END : must_escape ? ESC : escaped ? present ^ 8'h20 : present;
  assign in_ready = phase == DATA && out_ready && !must_escape;

  function automatic logic [7:0] crc_step(logic [7:0] sum);
    for (int i = 0; i < 8; i++) sum = sum << 1 ^ (sum[7] ? 8'h07 : 8'h00);
    return sum;
  endfunction

  always @(posedge clk)
    if (rst) begin
      {phase, crc, escaped} <= 0;
    end else if (out_valid && out_ready) begin
      escaped <= must_escape;
      if (!must_escape)
        case (phase)
          DATA: begin
            crc <= crc_step(crc ^ in_data);
            if (in_last) phase <= CHECK;
`ifndef FIXED
            if (in_last && escaped && crc_step(crc ^ in_data) == END) escaped <= 1;
`endif
          end
          CHECK: phase <= CLOSE;
          default: {phase, crc} <= 0;
        endcase
    end
endmodule
