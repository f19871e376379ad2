// SHA-256 (FIPS 180-4), a round a cycle. Load the 16 words of a padded block, then pulse `start`.
// `done` is 1 for a cycle, 65 cycles later; `load` and `start` are ignored until then.
module sha256_core (
    input  wire         clk,
    input  wire         reset,
    input  wire         load,   // takes `word` as the next word of the block
    input  wire [ 31:0] word,
    input  wire         start,
    input  wire         first,  // with `start`: the block begins a new message
    output wire         busy,
    output reg          done,
    output reg  [255:0] digest
);
  localparam [255:0] INITIAL = 256'h6a09e667_bb67ae85_3c6ef372_a54ff53a_510e527f_9b05688c_1f83d9ab_5be0cd19;

  reg [31:0] a, b, c, d, e, f, g, h;
  reg [31:0] w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13, w14, w15;
  reg [5:0] round;
  reg hashing, finishing;
  assign busy = hashing || finishing;

  reg [31:0] constant;
  always @* begin
    case (round)
      6'd0:  constant = 32'h428a2f98;  6'd1:  constant = 32'h71374491;
      6'd2:  constant = 32'hb5c0fbcf;  6'd3:  constant = 32'he9b5dba5;
      6'd4:  constant = 32'h3956c25b;  6'd5:  constant = 32'h59f111f1;
      6'd6:  constant = 32'h923f82a4;  6'd7:  constant = 32'hab1c5ed5;
      6'd8:  constant = 32'hd807aa98;  6'd9:  constant = 32'h12835b01;
      6'd10: constant = 32'h243185be;  6'd11: constant = 32'h550c7dc3;
      6'd12: constant = 32'h72be5d74;  6'd13: constant = 32'h80deb1fe;
      6'd14: constant = 32'h9bdc06a7;  6'd15: constant = 32'hc19bf174;
      6'd16: constant = 32'he49b69c1;  6'd17: constant = 32'hefbe4786;
      6'd18: constant = 32'h0fc19dc6;  6'd19: constant = 32'h240ca1cc;
      6'd20: constant = 32'h2de92c6f;  6'd21: constant = 32'h4a7484aa;
      6'd22: constant = 32'h5cb0a9dc;  6'd23: constant = 32'h76f988da;
      6'd24: constant = 32'h983e5152;  6'd25: constant = 32'ha831c66d;
      6'd26: constant = 32'hb00327c8;  6'd27: constant = 32'hbf597fc7;
      6'd28: constant = 32'hc6e00bf3;  6'd29: constant = 32'hd5a79147;
      6'd30: constant = 32'h06ca6351;  6'd31: constant = 32'h14292967;
      6'd32: constant = 32'h27b70a85;  6'd33: constant = 32'h2e1b2138;
      6'd34: constant = 32'h4d2c6dfc;  6'd35: constant = 32'h53380d13;
      6'd36: constant = 32'h650a7354;  6'd37: constant = 32'h766a0abb;
      6'd38: constant = 32'h81c2c92e;  6'd39: constant = 32'h92722c85;
      6'd40: constant = 32'ha2bfe8a1;  6'd41: constant = 32'ha81a664b;
      6'd42: constant = 32'hc24b8b70;  6'd43: constant = 32'hc76c51a3;
      6'd44: constant = 32'hd192e819;  6'd45: constant = 32'hd6990624;
      6'd46: constant = 32'hf40e3585;  6'd47: constant = 32'h106aa070;
      6'd48: constant = 32'h19a4c116;  6'd49: constant = 32'h1e376c08;
      6'd50: constant = 32'h2748774c;  6'd51: constant = 32'h34b0bcb5;
      6'd52: constant = 32'h391c0cb3;  6'd53: constant = 32'h4ed8aa4a;
      6'd54: constant = 32'h5b9cca4f;  6'd55: constant = 32'h682e6ff3;
      6'd56: constant = 32'h748f82ee;  6'd57: constant = 32'h78a5636f;
      6'd58: constant = 32'h84c87814;  6'd59: constant = 32'h8cc70208;
      6'd60: constant = 32'h90befffa;  6'd61: constant = 32'ha4506ceb;
      6'd62: constant = 32'hbef9a3f7;  6'd63: constant = 32'hc67178f2;
    endcase
  end

  function [31:0] rotate(input [31:0] x, input integer right);
    rotate = x >> right | x << (32 - right);
  endfunction

  wire [31:0] choice = e & f ^ ~e & g;
  wire [31:0] majority = a & b ^ a & c ^ b & c;
  wire [31:0] t1 = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choice + constant + w0;
  wire [31:0] t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + majority;
  wire [31:0] w16 = w0 + (rotate(w1, 7) ^ rotate(w1, 18) ^ w1 >> 3)
                  + w9 + (rotate(w14, 17) ^ rotate(w14, 19) ^ w14 >> 10);

  // The message schedule: a window of 16 words that slides by one each round.
  always @(posedge clk) begin
    if (hashing || load && !busy) begin
      w0  <= w1;   w1  <= w2;   w2  <= w3;   w3  <= w4;
      w4  <= w5;   w5  <= w6;   w6  <= w7;   w7  <= w8;
      w8  <= w9;   w9  <= w10;  w10 <= w11;  w11 <= w12;
      w12 <= w13;  w13 <= w14;  w14 <= w15;  w15 <= hashing ? w16 : word;
    end
  end

  always @(posedge clk) begin
    done <= 1'b0;
    if (reset) begin
      hashing   <= 1'b0;
      finishing <= 1'b0;
      round     <= 6'd0;
      digest    <= INITIAL;
    end else if (hashing) begin
      a <= t1 + t2;  b <= a;  c <= b;  d <= c;
      e <= d + t1;   f <= e;  g <= f;  h <= g;
      round     <= round + 6'd1;
      hashing   <= round != 6'd63;
      finishing <= round == 6'd63;
    end else if (finishing) begin
      digest <= {digest[255:224] + a, digest[223:192] + b, digest[191:160] + c, digest[159:128] + d,
                 digest[127:96] + e, digest[95:64] + f, digest[63:32] + g, digest[31:0] + h};
      finishing <= 1'b0;
      done      <= 1'b1;
    end else if (start) begin
      {a, b, c, d, e, f, g, h} <= first ? INITIAL : digest;
      if (first) digest <= INITIAL;
      hashing <= 1'b1;
    end
  end
endmodule
