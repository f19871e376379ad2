`include "check.svh"
module tb;
  typedef byte unsigned bytes_t[$];
  bytes_t packet, payload;
  logic [5:0] six = 6'b110101, back;
  logic [31:0] word = 32'h01020304, result;
  logic [7:0] head, tail, fixed[4];
  string text;

  initial begin
    result = {<<8{word}};
    `CHECK(result, 32'h04030201)
    back = {<<4{six}};
    `CHECK(back, 6'b010111)
    {<<4{back}} = back;
    `CHECK(back, six)
    result = {>>{six}};
    `CHECK(result, 32'hd400_0000)
    {>>{fixed}} = word;
    `PRINTS(fixed, "'{1, 2, 3, 4}")
    packet = {>>{word, 8'd5}};
    `PRINTS(packet, "'{1, 2, 3, 4, 5}")
    {>>{head, payload, tail}} = packet;
    `CHECK({head, tail}, 16'h0105)
    `PRINTS(payload, "'{2, 3, 4}")
    payload = {<<8{payload}};
    `PRINTS(payload, "'{4, 3, 2}")
    result = {>>{payload}};
    `CHECK(result, 32'h04030200)
    text = "hi";
    packet = bytes_t'(text);
    `PRINTS(packet, "'{104, 105}")
    `CHECK($bits(packet), 16)
    $display("done");
  end
endmodule
