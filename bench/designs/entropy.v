// Shows the random values that a lane's `entropy` takes, so that other simulators can be given the same.
module entropy_tap (
    input  wire [31:0] entropy,
    output wire [31:0] seen
);
  assign seen = entropy;
endmodule
