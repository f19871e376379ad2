// Each kind of argument and result. The values that it prints follow from IEEE 1800, Annex H.
module part;
  import "DPI-C" context function string visit();
endmodule

module tb;
  typedef enum shortint {Low = -2, High = 7} level_e;
  typedef struct packed {bit [3:0] high, low;} pair_t;

  import "DPI-C" pure function longint widen(byte a, shortint unsigned b, int c, level_e d);
  import "DPI-C" pure function real cos(real angle);
  import "DPI-C" pure halve = function shortreal half(shortreal value);
  import "DPI-C" function string greet(string name, output string echo);
  import "DPI-C" function chandle make_counter(int start);
  import "DPI-C" function int count(chandle counter);
  import "DPI-C" function void reverse(input bit [69:0] from, output bit [69:0] to, inout pair_t pair);
  import "DPI-C" function logic levels(input logic [35:0] from, output logic [35:0] to, input logic one);
  import "DPI-C" function int number(inout int values[]);
  import "DPI-C" function void corners(input byte grid[1:0][3], output byte found[2]);
  import "DPI-C" task tick(inout int ticks);

  part left (), right ();

  initial begin
    automatic chandle counter = make_counter(40);
    string echo;
    bit [69:0] wide;
    automatic pair_t pair = 8'h12;
    logic [35:0] unknown;
    automatic int falling[5:3] = '{1, 2, 3}, grown[] = '{10, 20}, empty[], ticks = 0;
    automatic byte grid[1:0][3] = '{'{1, 2, 3}, '{4, 5, 6}}, found[2];

    $display("%0d %0.1f %0.2f", widen(-1, -1, count(counter), Low), cos(0), half(2.5));
    if (counter == null) $fatal;
    $display("%s", greet("you", echo));
    $display("%s %0d", echo, widen(0, 0, count(counter), High));
    reverse(70'h3, wide, pair);
    $display("%h %h", wide, pair);
`ifdef FOUR
    $display("%b", levels({4'b01xz, 32'd1}, unknown, 1'bz));
`else
    $display("%b", levels({4'b0110, 32'd1}, unknown, 1'b1));
`endif
    $display("%b %0d", unknown[35:32], unknown[31:0]);
    $display("%0d", number(falling));
    $display("%0d", number(grown) + number(empty));
    $display("%0d %0d %0d %0d", falling[5], falling[3], grown[0], grown[1]);
    corners(grid, found);
    repeat (2) #1 tick(ticks);
    $display("%0d %0d %0d", found[0], found[1], ticks);
    $display("%s", left.visit());
    $display("%s", right.visit());
    $display("%s", left.visit());
    $finish;
  end
endmodule
