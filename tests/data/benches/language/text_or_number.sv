`include "check.svh"
// With no format, what is computed from a string literal prints as a number.
`define SHOWS(value, expected) $swrite(text, "<", value); `CHECK(text, expected)
module tb;
  localparam Mode = "FAST", Alias = Mode, Joined = {Mode, "ER"}, IsFast = Mode == "FAST", Next = "A" + 8'd1;
  string text, word = "abc";
  logic [7:0] digit = "7";
  bit flag = 1;
  initial begin
    `SHOWS(word == "abc", "<1")
    `SHOWS(word != text, "<1")
    `SHOWS(digit - "0", "<  7")
    `SHOWS(IsFast, "<1")
    `SHOWS(Next, "< 66")
    `SHOWS(flag ? "a" : "b", "< 97")
    `SHOWS({"a", digit}, "<24887")

    `SHOWS(Alias, "<FAST")
    `SHOWS(Joined, "<FASTER")
    `SHOWS({2{"ab"}}, "<abab")
    `SHOWS(IsFast ? "yes" : "no!", "<yes")
    `SHOWS(flag ? word : "no", "<abc")

    `CHECK($sformatf("%0c|%3c|%02c|%+d|%+0.1f|%0m|%-4m|", digit, digit, digit, 4'sd5, 1.0), "7|  7|07|+5|+1.0|tb|tb  |")
    $display("done");
  end
endmodule
