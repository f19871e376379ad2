// A register keeps a forced value until its next store, whichever kind of process releases it.
module top(input clk, input clear, input preset, input en, input hold, input [3:0] d,
           output [3:0] assigned, output [3:0] forced, output [3:0] deposited);
  reg [3:0] a = 0, f = 0, p = 0;
  always @(posedge clk) if (en) a <= d;
  always @(clear or preset)
    if (clear) assign a = 4'h0;
    else if (preset) assign a = 4'hf;
    else deassign a;

  always @(posedge clk) if (en) f[d[1:0]] <= d[2];
  always @(posedge clk) if (hold) force f = 4'h6; else release f;

  always @(posedge clk) if (en) p <= p + 4'd1;
  always @(negedge clk) if (hold) begin force p = 4'h9; release p; end

  assign assigned = a, forced = f, deposited = p;
endmodule
