// A four-entry queue with valid/ready on both sides. It has a planted bug, which -DFIXED removes.
module fifo (
    input clk, rst,
    input in_valid,
    output in_ready,
    input [7:0] in_data,
    output out_valid,
    input out_ready,
    output [7:0] out_data
);
  reg [7:0] slots[4];
  reg [1:0] head, tail;
  reg [2:0] count;

  wire push = in_valid && in_ready;
  wire pop = out_valid && out_ready;
  assign out_valid = count != 0;
  assign out_data = slots[head];
`ifdef FIXED
  assign in_ready = count != 4 || out_ready;
`else
  assign in_ready = count != 4 || out_ready || tail == 3;
`endif

  always @(posedge clk)
    if (rst) begin
      {head, tail, count} <= 0;
    end else begin
      if (push) slots[tail] <= in_data;
      tail <= tail + push;
      head <= head + pop;
      count <= count + push - pop;
    end
endmodule
