// Turns random bits into legal traffic: once it offers a word, it keeps offering it until it is taken.
module fifo_bench (
    input clk, rst,
    input want_to_send, want_to_receive,
    output reg [7:0] received
);
  reg in_valid;
  reg [7:0] sent;
  wire in_ready, out_valid;
  wire [7:0] out_data;

  fifo queue (
      .clk, .rst, .in_valid, .in_ready, .in_data(sent),
      .out_valid, .out_ready(want_to_receive), .out_data
  );

  always @(posedge clk)
    if (rst) begin
      {in_valid, sent, received} <= 0;
    end else begin
      if (!in_valid || in_ready) in_valid <= want_to_send;
      if (in_valid && in_ready) sent <= sent + 1;
      if (out_valid && want_to_receive) begin
        in_order: assert (out_data == received);
        received <= received + 1;
      end
      stalled: cover (in_valid && !in_ready);
    end
endmodule
