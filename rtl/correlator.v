// Finds the phase of a spreading code in a noisy signal, as a GPS receiver does: lane k sums the samples,
// each with the sign that it would have if the code had started at chip k.

module correlator_lane #(
    parameter SAMPLE_BITS = 4,
    parameter SUM_BITS = 24
) (
    input  wire                          clk,
    input  wire                          clear,
    input  wire                          valid,
    input  wire                          chip,
    input  wire signed [SAMPLE_BITS-1:0] sample,
    output reg signed  [   SUM_BITS-1:0] sum
);
  always @(posedge clk) begin
    if (clear) sum <= 0;
    else if (valid) sum <= chip ? sum + sample : sum - sample;
  end
endmodule

module correlator #(
    parameter CHIPS = 1023,
    parameter SAMPLE_BITS = 4,
    parameter SUM_BITS = 24,
    localparam INDEX_BITS = $clog2(CHIPS)
) (
    input  wire                          clk,
    input  wire                          load,    // takes `code` and clears every lane
    input  wire        [      CHIPS-1:0] code,
    input  wire                          valid,
    input  wire signed [SAMPLE_BITS-1:0] sample,
    input  wire        [ INDEX_BITS-1:0] offset,  // the lane that `sum` shows
    output wire signed [   SUM_BITS-1:0] sum
);
  reg  [     CHIPS-1:0] stored;
  reg  [INDEX_BITS-1:0] phase;
  wire [   2*CHIPS-1:0] stored_twice = {stored, stored};
  wire [     CHIPS-1:0] replica = stored_twice[{1'b0, phase}+:CHIPS];
  wire [  SUM_BITS-1:0] sums[0:CHIPS-1];

  always @(posedge clk) begin
    if (load) begin
      stored <= code;
      phase  <= 0;
    end else if (valid) begin
      phase <= phase == CHIPS - 1 ? 0 : phase + 1'b1;
    end
  end

  for (genvar k = 0; k < CHIPS; k = k + 1) begin : lanes
    correlator_lane #(.SAMPLE_BITS(SAMPLE_BITS), .SUM_BITS(SUM_BITS)) lane (
        .clk(clk), .clear(load), .valid(valid), .chip(replica[k]), .sample(sample), .sum(sums[k])
    );
  end

  assign sum = sums[offset];
endmodule
