// rtl/syllables.v itself, at the size of its rewritten forms.
module syllables_instances #(
    parameter K = 70
) (
    input  wire         clk,
    input  wire         load,
    input  wire [K-1:0] vowels,
    input  wire         valid,
    input  wire [ 11:0] symbol,
    input  wire [ 11:0] shift,
    output wire [ 31:0] answer
);
  syllables #(.K(K)) plain (.*);
endmodule
