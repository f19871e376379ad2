// A plain bench for syllables.v: a random text of +symbols=N symbols, then a few shifts against a model.
`timescale 1ns / 1ps
module syllables_tb #(
    parameter K = 2300
);
  localparam CHECKED = 4;

  reg clk = 0, load = 0, valid = 0;
  reg [K-1:0] vowels;
  reg [11:0] symbol = 0, shift = 0;
  wire [31:0] answer;

  syllables #(.K(K)) dut (.*);

  always #5 clk = !clk;

  integer seed = 1, symbols = 1000;
  integer shifts[CHECKED], counts[CHECKED];
  reg [CHECKED-1:0] is_vowel, was_vowel = 0;

  initial begin
    if ($value$plusargs("seed=%d", seed) | $value$plusargs("symbols=%d", symbols));
    for (int k = 0; k < K; k++) vowels[k] = $unsigned($random(seed)) % 3 == 0;
    for (int i = 0; i < CHECKED; i++) begin
      shifts[i] = $unsigned($random(seed)) % K;
      counts[i] = 0;
    end
    load = 1;
    @(negedge clk) {load, valid} = 2'b01;
    repeat (symbols) begin
      symbol = 12'($unsigned($random(seed)) % K);
      for (int i = 0; i < CHECKED; i++) begin
        is_vowel[i] = vowels[(32'(symbol)+shifts[i])%K];
        if (is_vowel[i] && !was_vowel[i]) counts[i]++;
      end
      was_vowel = is_vowel;
      @(negedge clk);
    end
    valid = 0;
    for (int i = 0; i < CHECKED; i++) begin
      shift = 12'(shifts[i]);
      #1 $display("shift %0d has %0d syllables", shift, answer);
      if (answer != counts[i]) $fatal(1, "expected %0d", counts[i]);
    end
    $display("PASS cycles=%0d", symbols);
    $finish;
  end
endmodule
