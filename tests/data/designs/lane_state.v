// Lanes whose registers and memories have no initial value.
module lane_state (
    input  wire         clk,
    input  wire [  1:0] address,
    output wire [119:0] words
);
  for (genvar k = 0; k < 30; k++) begin : lanes
    reg [3:0] ram[0:3];
    reg [3:0] last;
    always @(posedge clk) begin
      ram[last[1:0]] <= last + 1'b1;
      last <= last ^ ram[address];
    end
    assign words[4*k+:4] = last;
  end
endmodule
