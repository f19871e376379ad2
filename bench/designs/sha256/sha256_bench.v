// Hashes random blocks without end. Random pauses put the lanes of a batch in different rounds.
module sha256_bench (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    output reg  [31:0] signature,  // folds every digest so far
    output reg  [15:0] blocks
);
  wire busy, done;
  wire [255:0] digest;
  reg [4:0] loaded;
  wire load = !busy && loaded != 5'd16;
  wire start = !busy && loaded == 5'd16 && entropy[0];

  sha256_core core (
      .clk(clk), .reset(reset), .load(load), .word(entropy), .start(start), .first(entropy[2:1] == 2'd0),
      .busy(busy), .done(done), .digest(digest)
  );

  always @(posedge clk) begin
    if (reset || start) loaded <= 5'd0;
    else if (load) loaded <= loaded + 5'd1;

    if (reset) begin
      signature <= 32'd0;
      blocks    <= 16'd0;
    end else if (done) begin
      signature <= {signature[30:0], signature[31]}
                 ^ digest[255:224] ^ digest[223:192] ^ digest[191:160] ^ digest[159:128]
                 ^ digest[127:96] ^ digest[95:64] ^ digest[63:32] ^ digest[31:0];
      blocks    <= blocks + 16'd1;
    end
  end
endmodule
