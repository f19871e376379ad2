// AES-128 encryption (FIPS 197), a round a cycle, with round keys made on the way. Load a key, then pulse
// `start` for each block. `done` is 1 for a cycle, 10 cycles later; `start` is ignored until then.
// The standard's byte 0 is the top byte.
module aes128_core (
    input  wire         clk,
    input  wire         reset,
    input  wire         load,        // takes `key`, for blocks that start in later cycles
    input  wire [127:0] key,
    input  wire         start,       // takes `plaintext`
    input  wire [127:0] plaintext,
    output reg          busy,
    output reg          done,
    output wire [127:0] ciphertext   // from `done` until the next start
);
  reg [127:0] cipher_key, round_key, state;
  reg [7:0] round_constant;
  wire last_round = round_constant == 8'h36;
  assign ciphertext = state;

  function [7:0] times_two(input [7:0] x);
    times_two = {x[6:0], 1'b0} ^ (x[7] ? 8'h1b : 8'h00);
  endfunction

  function [31:0] mix_column(input [31:0] column);
    reg [7:0] s0, s1, s2, s3;
    begin
      {s0, s1, s2, s3} = column;
      mix_column = {times_two(s0 ^ s1) ^ s1 ^ s2 ^ s3, times_two(s1 ^ s2) ^ s2 ^ s3 ^ s0,
                    times_two(s2 ^ s3) ^ s3 ^ s0 ^ s1, times_two(s3 ^ s0) ^ s0 ^ s1 ^ s2};
    end
  endfunction

  wire [127:0] shifted, mixed;
  wire [31:0] key_word;  // SubWord(RotWord(the round key's last word))
  genvar column, row;
  generate
    for (column = 0; column < 4; column = column + 1) begin : columns
      for (row = 0; row < 4; row = row + 1) begin : rows
        // SubBytes and ShiftRows.
        aes_sbox sbox (.x(state[127-8*(4*((column+row)%4)+row)-:8]), .y(shifted[127-8*(4*column+row)-:8]));
      end
      assign mixed[127-32*column-:32] = mix_column(shifted[127-32*column-:32]);
    end
    for (row = 0; row < 4; row = row + 1) begin : key_rows
      aes_sbox sbox (.x(round_key[31-8*((row+1)%4)-:8]), .y(key_word[31-8*row-:8]));
    end
  endgenerate

  wire [31:0] k0 = round_key[127:96] ^ key_word ^ {round_constant, 24'd0};
  wire [31:0] k1 = round_key[95:64] ^ k0;
  wire [31:0] k2 = round_key[63:32] ^ k1;
  wire [31:0] k3 = round_key[31:0] ^ k2;

  always @(posedge clk) begin
    if (load) cipher_key <= key;
    done <= 1'b0;
    if (reset) begin
      busy <= 1'b0;
    end else if (busy) begin
      state          <= (last_round ? shifted : mixed) ^ {k0, k1, k2, k3};
      round_key      <= {k0, k1, k2, k3};
      round_constant <= times_two(round_constant);
      busy           <= !last_round;
      done           <= last_round;
    end else if (start) begin
      state          <= plaintext ^ cipher_key;
      round_key      <= cipher_key;
      round_constant <= 8'h01;
      busy           <= 1'b1;
    end
  end
endmodule
