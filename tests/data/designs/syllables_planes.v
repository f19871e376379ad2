// rtl/syllables.v sliced by hand: a wide vector for each bit of the counts, and a rippling carry.
module syllables_planes #(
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

  wire [K-1:0] window = ring_twice[{1'b0, symbol}+:K];
  reg  [K-1:0] after_vowel;
  wire [K-1:0] carries[0:32];

  assign carries[0] = window & ~after_vowel;
  always @(posedge clk) after_vowel <= load ? 0 : valid ? window : after_vowel;

  for (genvar b = 0; b < 32; b = b + 1) begin : bits
    reg [K-1:0] plane;
    always @(posedge clk) begin
      if (load) plane <= 0;
      else if (valid) plane <= plane ^ carries[b];
    end
    assign carries[b+1] = plane & carries[b];
    assign answer[b] = plane[shift];
  end
endmodule
