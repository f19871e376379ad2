// rtl/syllables.v as a procedural loop over arrays, in which each lane selects its own bit.
module syllables_loop #(
    parameter K = 70
) (
    input  wire         clk,
    input  wire         load,
    input  wire [K-1:0] vowels,
    input  wire         valid,
    input  wire [ 11:0] symbol,
    input  wire [ 11:0] shift,
    output wire [ 31:0] answer
);
  reg  [  K-1:0] ring;
  wire [2*K-1:0] ring_twice = {ring, ring};

  always @(posedge clk) if (load) ring <= vowels;

  reg        after_vowel[0:K-1];
  reg [31:0] counts     [0:K-1];

  always @(posedge clk) begin
    for (int k = 0; k < K; k = k + 1) begin
      if (load) begin
        after_vowel[k] <= 0;
        counts[k] <= 0;
      end else if (valid) begin
        after_vowel[k] <= ring_twice[symbol+k];
        if (ring_twice[symbol+k] && !after_vowel[k]) counts[k] <= counts[k] + 1;
      end
    end
  end

  assign answer = counts[shift];
endmodule
