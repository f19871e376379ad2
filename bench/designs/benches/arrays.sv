// Benches for the arrays in rtl/: random inputs for +cycles=N cycles, and a checksum of the outputs. Each is a top.
`timescale 1ns / 1ps

// The clock, a random word for each cycle, and the checksum.
module pacer (
    output reg        clk = 0,
    output reg [31:0] cycle = 0,
    output reg [31:0] noise = 1,
    input      [31:0] result
);
  integer cycles = 1000;
  reg [31:0] sum = 0;

  always #5 clk = !clk;

  initial begin
    if ($value$plusargs("cycles=%d", cycles));
    if (!$value$plusargs("noise=%d", noise)) noise = $urandom | 1;
    repeat (cycles) begin
      @(negedge clk);
      if (cycle > 130) sum = {sum[30:0], sum[31]} ^ result;
      noise = noise ^ noise << 13;
      noise = noise ^ noise >> 17;
      noise = noise ^ noise << 5;
      cycle++;
    end
    $display("sum=%h cycles=%0d", sum, cycles);
    $finish;
  end
endmodule

module life_tb;
  wire clk;
  wire [31:0] cycle, noise;
  wire [127:0] cells;
  pacer pacer (.*, .result(cells[31:0] ^ cells[127:96]));
  life dut (
      .clk, .load(cycle % 1024 < 128), .new_row({noise * 32'd3, noise * 32'd5, noise * 32'd7, noise}),
      .run(1'b1), .row(noise[6:0]), .row_cells(cells)
  );
endmodule

module matrix_unit_tb;
  wire clk;
  wire [31:0] cycle, noise;
  wire [32*21-1:0] results;
  pacer pacer (.*, .result(results[noise[4:0]*21+:21]));
  matrix_unit dut (.clk, .load(cycle < 32), .weights({8{noise}}), .activations({4{noise, ~noise}}), .results);
endmodule

module correlator_tb;
  wire clk;
  wire [31:0] cycle, noise;
  wire signed [23:0] sum;
  reg [1022:0] code = 0;
  always @(posedge clk) if (cycle < 32) code <= {code, noise};
  pacer pacer (.*, .result(32'(sum)));
  correlator dut (
      .clk, .load(cycle < 40), .code, .valid(1'b1), .sample(noise[3:0]), .offset(noise[12:4]), .sum
  );
endmodule

module edit_distance_tb;
  wire clk, ready;
  wire [31:0] cycle, noise;
  wire [10:0] distance;
  reg [2047:0] pattern = 0;
  always @(posedge clk) if (cycle < 64) pattern <= {pattern, noise};
  pacer pacer (.*, .result(ready ? distance : 0));
  edit_distance dut (.clk, .load(cycle < 70), .pattern, .valid(1'b1), .letter(noise[1:0]), .ready, .distance);
endmodule
