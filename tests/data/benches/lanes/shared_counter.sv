// Two blocks share a counter. If they leave it at different values, each wakes the other for ever.
module tb;
  integer i;
  logic [7:0] value = 0, first, second;
  logic [3:0] length = 8;
  always @* for (i = 0; i < 8; i++) first[i] = value[7-i];
  always @* for (i = 0; i < length; i++) second[i] = !value[i];
  initial begin
    #1 value = $urandom;
    #1 $display("%h %h", first, second);
    length = 7 + $urandom % 2;
    #1 $finish;
  end
endmodule
