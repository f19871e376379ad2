// Arrays of arrays, of structures and of named types.
`include "check.svh"
module tb;
  typedef logic signed [3:0] sample_t;
  typedef struct packed { sample_t [1:0] pair; } frame_t;
  typedef struct { int low; byte high[2]; } entry_t;
  typedef enum {IDLE, BUSY} state_t;
  localparam logic [7:0] GRID[2][2] = '{default: '{default: 1}};

  sample_t [1:0] samples = 8'h9f;
  logic signed [1:0][3:0] whole = 8'h9f;
  typedef logic signed [1:0][3:0] block_t;
  block_t block = 8'h9f;
  sample_t single = 4'b1101;
  frame_t frame = 8'h9f;
  int wide, rows[2][3], ragged[$][$];
  entry_t entries[$];
  state_t state = BUSY;
  logic [3:0] zero = 0, eight = 8;

  function automatic int widened(sample_t [1:0] given);
    return given;
  endfunction

  typedef int two_t[$:1];
  function automatic two_t first_two();
    return '{4, 5, 6};
  endfunction

  initial begin
    // A packed array is signed only if it says so itself. Elements of a signed named type stay signed.
    wide = samples;    `CHECK(wide, 159)
    wide = samples[1]; `CHECK(wide, -7)
    wide = whole;      `CHECK(wide, -97)
    wide = samples[1:0]; `CHECK(wide, 159)
    wide = frame.pair; `CHECK(wide, 159)
    // What is selected from a signed vector is unsigned, even if its type has a name.
    wide = single;      `CHECK(wide, -3)
    wide = single[3];   `CHECK(wide, 1)
    wide = single[3:1]; `CHECK(wide, 6)
    wide = block;       `CHECK(wide, -97)
    wide = block[1];    `CHECK(wide, 9)
    `CHECK(single[3:1] > 0, 1)
    `CHECK(single[3:1] + single, 19)
    `CHECK(samples >>> 4, 8'h09)
    `CHECK(widened(samples), 159)

    rows = '{0: '{1, 2, 3}, default: '{default: 6}};
    `PRINTS(rows, "'{'{1, 2, 3}, '{6, 6, 6}}")
    `CHECK(GRID[1][0], 1)

    // A store into the element just past a queue's end adds it. One further out does nothing.
    entries[0].high[1] = 5;
    entries[1].low[3:0] = 9;
    entries[5].low = 1;
    `PRINTS(entries, "'{'{low:0, high:'{0, 5}}, '{low:9, high:'{0, 0}}}")
    ragged[0][0] = 7;
    `PRINTS(ragged, "'{'{7}}")

    `PRINTS(first_two(), "'{4, 5}")

    `CHECK($sformatf("%s", state), "BUSY")

    // With a literal x, neither of these holds, unless the other bits settle it.
    if (zero == 4'bx || zero != 4'bx || eight == 4'b1x00 || eight != 4'b1x00) $error("x compared as known");
    if (zero != 4'b1x00) $display("done");
    $finish;
  end
endmodule
