// Encrypts random blocks under random keys without end. Random pauses put the lanes of a batch in
// different rounds.
module aes128_bench (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    output reg  [31:0] signature,  // folds every ciphertext so far
    output reg  [15:0] blocks
);
  wire done;
  wire [127:0] ciphertext;
  reg [95:0] recent = 96'd0;
  wire [127:0] random = {recent, entropy};

  aes128_core core (
      .clk(clk), .reset(reset), .load(reset || entropy[7:2] == 6'd0), .key(random),
      .start(entropy[1:0] != 2'd0), .plaintext(random), .busy(), .done(done), .ciphertext(ciphertext)
  );

  always @(posedge clk) begin
    recent <= random[95:0];
    if (reset) begin
      signature <= 32'd0;
      blocks    <= 16'd0;
    end else if (done) begin
      signature <= {signature[30:0], signature[31]}
                 ^ ciphertext[127:96] ^ ciphertext[95:64] ^ ciphertext[63:32] ^ ciphertext[31:0];
      blocks    <= blocks + 16'd1;
    end
  end
endmodule
