// An ordinary self-checking bench: it sends random frames with random gaps, and decodes what comes out.
`timescale 1ns / 1ps
module framer_tb;
  logic clk = 0, rst = 1;
  logic in_valid = 0, in_last = 0, in_ready, out_valid, out_ready = 0;
  logic [7:0] in_data = 0, out_data;

  framer dut (.*);

  always #5 clk = !clk;

  logic [7:0] expected[$];
  logic [7:0] got, want;
  logic after_escape = 0;
  int frames = 4, received = 0;

  task automatic send_frame(int length);
    logic [7:0] crc = 0;
    for (int i = 1; i <= length; i++) begin
      while ($urandom_range(3) == 0) @(posedge clk);
      send_byte(8'($urandom), i == length, crc);
    end
    expected.push_back(crc);
  endtask

  task automatic send_byte(logic [7:0] data, logic last, inout logic [7:0] crc);
    expected.push_back(data);
    for (int i = 7; i >= 0; i--) crc = crc[7] ^ data[i] ? crc << 1 ^ 8'h07 : crc << 1;
    {in_valid, in_last, in_data} <= {1'b1, last, data};
    do @(posedge clk); while (!in_ready);
    in_valid <= 0;
  endtask

  always @(posedge clk) begin
    out_ready <= $urandom_range(9) < 8;
    if (!rst && out_valid && out_ready) begin
      if (out_data == 8'h7e) received++;
      else if (out_data != 8'h7d) begin
        got  = after_escape ? out_data ^ 8'h20 : out_data;
        want = expected.pop_front();
        if (got != want) $fatal(1, "frame %0d: got %h, expected %h", received, got, want);
      end
      after_escape = out_data == 8'h7d;
    end
  end

  initial begin
    if ($value$plusargs("frames=%d", frames)) $display("sending %0d frames", frames);
    @(posedge clk) rst <= 0;
    repeat (frames) send_frame($urandom_range(12, 1));
    wait (received == frames);
    $display("PASS at %0d ns", $time);
    $finish;
  end
endmodule
