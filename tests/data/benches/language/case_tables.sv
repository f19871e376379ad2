// Long cases of constants, which become tables: gaps, a repeated label, a default and an arm of another shape.
module tb;
  logic [5:0] a = 0;
  logic [7:0] square = 0, late = 0;
  logic [39:0] wide;
  logic is_odd;

  `define SQUARE(n) n: begin square = n * n; is_odd = n % 2; end
  always @(a)
    case (a)
      `SQUARE(0) `SQUARE(1) `SQUARE(2) `SQUARE(3) `SQUARE(4) `SQUARE(5) `SQUARE(6) `SQUARE(7) `SQUARE(8)
      3: begin square = 0; is_odd = 0; end
      `SQUARE(9) `SQUARE(10) `SQUARE(11) `SQUARE(12) `SQUARE(13) `SQUARE(14) `SQUARE(15) `SQUARE(40)
      41: square = a;
    endcase

  `define WIDE(n) 6'd``n: wide[38:1] = 38'h20_0000_0000 + n;
  always_comb begin
    wide = 0;
    case (a)
      `WIDE(1) `WIDE(2) `WIDE(3) `WIDE(4) `WIDE(5) `WIDE(6) `WIDE(7) `WIDE(8) `WIDE(9) `WIDE(10) `WIDE(11)
      `WIDE(12) `WIDE(13) `WIDE(14) `WIDE(15) `WIDE(16)
      default: wide = '1;
    endcase
  end

  `define LATE(n) n: late <= n + 100;
  initial begin
    for (int i = 1; i < 64; i++) begin
      a = i;
      case (i - 5)
        `LATE(0) `LATE(1) `LATE(2) `LATE(3) `LATE(4) `LATE(5) `LATE(6) `LATE(7) `LATE(8) `LATE(9) `LATE(10)
        `LATE(11) `LATE(12) `LATE(13) `LATE(14) `LATE(15)
      endcase
      if (i == 5 && late != 0) $fatal(1, "the store came at once");
      #1;
      if (square != (i < 16 ? i * i : i < 40 ? 225 : i == 40 ? 64 : 41)) $fatal(1, "%0d has %0d", i, square);
      if (is_odd != (i < 16 ? i % 2 : i < 40)) $fatal(1, "is_odd at %0d", i);
      if (wide != (i <= 16 ? 40'h40_0000_0000 + 2 * i : '1)) $fatal(1, "%0d has %h", i, wide);
      if (late != (i < 5 ? 0 : i < 21 ? i + 95 : 115)) $fatal(1, "late is %0d at %0d", late, i);
    end
    $display("done");
    $finish;
  end
endmodule
