// rtl/syllables.v with the lanes' logic inline in a generate loop, and the window as a shift.
module syllables_inline #(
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

  wire [K-1:0] window = ring_twice >> symbol;
  reg  [K-1:0] after_vowel;
  reg  [ 31:0] counts[0:K-1];

  for (genvar k = 0; k < K; k = k + 1) begin : lanes
    always @(posedge clk) begin
      if (load) begin
        after_vowel[k] <= 0;
        counts[k] <= 0;
      end else if (valid) begin
        after_vowel[k] <= window[k];
        if (window[k] && !after_vowel[k]) counts[k] <= counts[k] + 1;
      end
    end
  end

  assign answer = counts[shift];
endmodule
