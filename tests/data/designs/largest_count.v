// Lanes are packed into a word, which every thread of a GPU then reads to find the largest.
module largest_count (
    input wire clk,
    input wire [23:0] hits,
    output wire [127:0] report
);
  wire [119:0] counts;
  reg  [  7:0] largest;

  for (genvar k = 0; k < 24; k = k + 1) begin : lanes
    reg [4:0] count = 0;
    always @(posedge clk) count <= count + hits[k];
    assign counts[5*k+:5] = count;
  end

  always @* begin
    largest = 0;
    for (integer k = 0; k < 24; k = k + 1) largest = counts[5*k+:5] > largest ? counts[5*k+:5] : largest;
  end

  assign report = {largest, counts};
endmodule
