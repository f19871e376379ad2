module gadget (
    input clk, rst, write,
    input [7:0] step,
    input [99:0] wide,
    input [6:0] address,
    output reg [7:0] count,
    output [99:0] inverse,
    output [7:0] word,
    output [3:0] entry
);
  reg [7:0] ram[100];
  reg [3:0] rom[4];
  reg [7:0] halves;
  reg [7:0] unread = 5;
  wire [7:0] next = count + step;

  initial for (int i = 0; i < 4; i++) rom[i] = 4'(i + 1);
  assign inverse = ~wide;
  assign word = ram[address];
  assign entry = rom[address[1:0]];

  always @(posedge clk, posedge rst)
    if (rst) count <= 0;
    else count <= next;
  always @(posedge clk) if (write) ram[address] <= count;
  always @(posedge clk) halves[3:0] <= halves[7:4];
  always @(posedge clk) halves[7:4] <= halves[3:0];
  always @(posedge clk) unread <= unread + 1;
  always @(posedge clk) not_200 : assert (count != 200);
endmodule
