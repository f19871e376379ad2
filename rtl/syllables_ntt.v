// The NTT method in hardware: a histogram of adjacent symbols, and one butterfly a cycle that convolves each
// of its rows with the consonants, modulo 998244353.
//
// Pulse `load`, and wait K * K cycles while the histogram is cleared. Stream the symbols, pulse `start`, and
// read the answers once `done` is 1. With T = STAGES * SIZE / 2 cycles a transform, that is after
// (K + 1) * (2 * SIZE + T) + K * (T + K) cycles.

// a * b / 2^32 (Montgomery's product), so a factor that is kept times 2^32 multiplies plainly.
module ntt_multiply #(
    parameter [31:0] PRIME = 998244353
) (
    input  wire [31:0] a,
    input  wire [31:0] b,
    output wire [31:0] product
);
  localparam [31:0] MINUS_INVERSE = PRIME - 2;  // PRIME * (PRIME - 2) = -1 modulo 2^32

  wire [63:0] full = {32'd0, a} * {32'd0, b};
  wire [31:0] multiple = full[31:0] * MINUS_INVERSE;
  wire [63:0] sum = full + {32'd0, multiple} * {32'd0, PRIME};

  assign product = sum[63:32] >= PRIME ? sum[63:32] - PRIME : sum[63:32];
endmodule

// Forward: (a + b, (a - b) * w). Inverse: (a + b * w, a - b * w). Both share the one multiplier.
module ntt_butterfly #(
    parameter [31:0] PRIME = 998244353
) (
    input  wire        inverse,
    input  wire [31:0] a,
    input  wire [31:0] b,
    input  wire [31:0] w,
    output wire [31:0] low,
    output wire [31:0] high
);
  function automatic [31:0] add(input [31:0] x, input [31:0] y);
    add = x + y >= PRIME ? x + y - PRIME : x + y;
  endfunction

  function automatic [31:0] subtract(input [31:0] x, input [31:0] y);
    subtract = x < y ? x - y + PRIME : x - y;
  endfunction

  wire [31:0] product;
  ntt_multiply #(.PRIME(PRIME)) multiply (.a(inverse ? b : subtract(a, b)), .b(w), .product(product));

  assign low  = add(a, inverse ? product : b);
  assign high = inverse ? subtract(a, product) : product;
endmodule

module syllables_ntt #(
    parameter K = 2300
) (
    input  wire         clk,
    input  wire         load,    // takes `vowels` and starts afresh
    input  wire [K-1:0] vowels,
    input  wire         valid,
    input  wire [11:0]  symbol,  // below K
    input  wire         start,   // ends the word
    input  wire [11:0]  shift,   // the one that `answer` shows
    output wire         done,
    output wire [31:0]  answer
);
  localparam [31:0] PRIME = 998244353;
  localparam STAGES = $clog2(2 * K);
  localparam SIZE = 1 << STAGES;

  // base ** exponent, times 2^32
  function automatic [31:0] factor(input [31:0] base, input [31:0] exponent);
    reg [63:0] result, square;
    integer i;
    begin
      result = (64'd1 << 32) % {32'd0, PRIME};
      square = {32'd0, base};
      for (i = 0; i < 32; i = i + 1) begin
        if (exponent[i]) result = result * square % {32'd0, PRIME};
        square = square * square % {32'd0, PRIME};
      end
      factor = result[31:0];
    end
  endfunction

  localparam [31:0] ONE = factor(1, 0);
  localparam [31:0] ONE_OVER_SIZE = factor(SIZE, PRIME - 2);

  // Entry s of each is the root of unity for butterflies that are 2^s apart.
  wire [32*STAGES-1:0] forward_roots, inverse_roots;
  genvar s;
  generate
    for (s = 0; s < STAGES; s = s + 1) begin : roots
      localparam [31:0] EXPONENT = (PRIME - 1) >> (s + 1);
      localparam [31:0] FORWARD_ROOT = factor(3, EXPONENT);
      localparam [31:0] INVERSE_ROOT = factor(3, PRIME - 1 - EXPONENT);
      assign forward_roots[32*s+:32] = FORWARD_ROOT;
      assign inverse_roots[32*s+:32] = INVERSE_ROOT;
    end
  endgenerate

  localparam [2:0] CLEAR = 0, COUNT = 1, FILL = 2, FORWARD = 3, POINTWISE = 4, INVERSE = 5, SUM = 6, DONE = 7;

  reg [31:0] pairs[0:K*K-1];      // at symbol * K + the symbol before it
  reg [31:0] points[0:SIZE-1];    // the transform in progress
  reg [31:0] spectrum[0:SIZE-1];  // of the consonants, over SIZE
  reg [31:0] answers[0:K-1];

  reg [2:0]   state;
  reg [K-1:0] ring;
  reg         started;     // a symbol has been seen
  reg [31:0]  first, previous;
  reg         consonants;  // the first transform makes the spectrum; the others take a row each
  reg [31:0]  row, step, twiddle;
  reg [3:0]   stage;

  wire [2*K-1:0] ring_twice = {ring, ring};
  wire [31:0]    pair = {20'd0, symbol} * K + previous;

  wire        inverse = state == INVERSE;
  wire [31:0] distance = 32'd1 << stage;
  wire [31:0] low_at = step + (step & -distance);
  wire [31:0] high_at = low_at + distance;
  wire [31:0] low, high, product;
  wire [31:0] root = inverse ? inverse_roots[32*stage+:32] : forward_roots[32*stage+:32];

  ntt_butterfly #(.PRIME(PRIME)) butterfly (
      .inverse(inverse),
      .a      (points[low_at]),
      .b      (points[high_at]),
      .w      (twiddle),
      .low    (low),
      .high   (high)
  );

  // Steps the twiddle during a transform, and makes the pointwise products between two.
  ntt_multiply #(.PRIME(PRIME)) multiply (
      .a      (state == POINTWISE ? points[step] : twiddle),
      .b      (state == POINTWISE ? spectrum[step] : root),
      .product(product)
  );

  wire [31:0] steps = state == CLEAR ? K * K : state == SUM ? K : state == FORWARD || inverse ? SIZE / 2 : SIZE;
  wire        last = step == steps - 1;

  always @(posedge clk) begin
    step    <= last || state == COUNT ? 0 : step + 1;
    twiddle <= (state == FORWARD || inverse) && ((step + 1) & (distance - 1)) != 0 ? product : ONE;

    case (state)
      CLEAR: begin
        pairs[step] <= 0;
        if (last) state <= COUNT;
      end
      COUNT: begin
        if (valid) begin
          if (started) pairs[pair] <= pairs[pair] == PRIME - 1 ? 0 : pairs[pair] + 1;
          else first <= {20'd0, symbol};
          previous <= {20'd0, symbol};
          started  <= 1'b1;
        end
        if (start) state <= FILL;
      end
      FILL: begin
        if (consonants) points[step] <= step < 2 * K && !ring_twice[step] ? ONE_OVER_SIZE : 0;
        else points[step] <= step < K ? pairs[row*K+K-1-step] : 0;
        stage <= STAGES[3:0] - 4'd1;
        if (last) state <= FORWARD;
      end
      FORWARD: begin
        points[low_at]  <= low;
        points[high_at] <= high;
        if (last && stage == 0) state <= POINTWISE;
        else if (last) stage <= stage - 4'd1;
      end
      POINTWISE: begin
        if (consonants) spectrum[step] <= points[step];
        else points[step] <= product;
        if (last) consonants <= 1'b0;
        if (last) state <= consonants ? FILL : INVERSE;
      end
      INVERSE: begin
        points[low_at]  <= low;
        points[high_at] <= high;
        if (last && distance == SIZE / 2) state <= SUM;
        else if (last) stage <= stage + 4'd1;
      end
      SUM: begin
        answers[step] <= (row == 0 ? {31'd0, started && ring_twice[first+step]} : answers[step]) +
            (ring_twice[row+step] ? points[K-1+step] : 0);
        if (last) row <= row + 1;
        if (last) state <= row == K - 1 ? DONE : FILL;
      end
      DONE: ;
    endcase

    if (load) begin
      state      <= CLEAR;
      ring       <= vowels;
      started    <= 1'b0;
      consonants <= 1'b1;
      row        <= 0;
      step       <= 0;
    end
  end

  assign done   = state == DONE;
  assign answer = answers[{20'd0, shift}];
endmodule
