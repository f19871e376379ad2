// rtl/syllables.v with wide vectors, and all the counts side by side in one of them.
module syllables_packed #(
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

  wire [   K-1:0] window = ring_twice[{1'b0, symbol}+:K];
  reg  [   K-1:0] after_vowel;
  wire [   K-1:0] starts = window & ~after_vowel;
  reg  [32*K-1:0] counts;

  always @(posedge clk) begin
    if (load) begin
      after_vowel <= 0;
      counts <= 0;
    end else if (valid) begin
      after_vowel <= window;
      for (int k = 0; k < K; k = k + 1) counts[32*k+:32] <= counts[32*k+:32] + starts[k];
    end
  end

  assign answer = counts[32*shift+:32];
endmodule
