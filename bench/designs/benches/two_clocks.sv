// A register block in front of an asynchronous FIFO. A bus model polls its status and writes words; a reader
// on an unrelated clock, whose period differs by seed, checks them. +items=N sends N words.
`timescale 1ns / 1ps
module mailbox_port (
    input  logic        pclk, rclk, rst,
    input  logic        psel, penable, pwrite,
    input  logic [3:0]  paddr,
    input  logic [31:0] pwdata,
    output logic [31:0] prdata,
    output logic        pready,
    output logic        valid,
    output logic [31:0] data,
    input  logic        take
);
  logic [31:0] slots[8];
  logic [3:0] head, tail, head_gray, tail_gray;
  logic [7:0] head_seen, tail_seen;
  logic [31:0] sum;
  logic waited;

  wire full = head_gray == (tail_seen[7:4] ^ 4'b1100);
  wire writes = psel && penable && pready && pwrite && paddr == 4 && !full;
  wire [3:0] next_head = head + 4'(writes), next_tail = tail + 4'(valid && take);
  assign pready = pwrite || waited;
  assign prdata = paddr == 0 ? {31'b0, full} : sum;
  assign valid = tail_gray != head_seen[7:4];
  assign data = slots[tail[2:0]];

  always_ff @(posedge pclk or posedge rst)
    if (rst) {head, head_gray, tail_seen, sum, waited} <= 0;
    else begin
      waited <= psel && penable && !pready;
      head <= next_head;
      head_gray <= next_head ^ next_head >> 1;
      tail_seen <= {tail_seen[3:0], tail_gray};
      if (writes) sum <= sum + pwdata;
    end

  always_ff @(posedge pclk) if (writes) slots[head[2:0]] <= pwdata;

  always_ff @(posedge rclk or posedge rst)
    if (rst) {tail, tail_gray, head_seen} <= 0;
    else begin
      tail <= next_tail;
      tail_gray <= next_tail ^ next_tail >> 1;
      head_seen <= {head_seen[3:0], head_gray};
    end
endmodule

module tb;
  logic pclk = 0, rclk = 0, rst = 0;
  logic psel = 0, penable = 0, pwrite = 0, pready, valid, take = 0;
  logic [3:0] paddr = 0;
  logic [31:0] pwdata = 0, prdata, data;
  mailbox_port dut (.*);

  int items = 100, received = 0, cycles = 0;
  logic [31:0] expected[$];
  logic [31:0] status, word, want, sum = 0;

  always #5 pclk = !pclk;
  initial begin
    automatic realtime half = $urandom_range(19000, 7000) / 1000.0;
    forever #(half) rclk = !rclk;
  end
  always @(posedge pclk) cycles++;

  task automatic transfer(logic write, logic [3:0] address, logic [31:0] given, output logic [31:0] taken);
    @(negedge pclk) {psel, pwrite, paddr, pwdata} = {1'b1, write, address, given};
    @(negedge pclk) penable = 1;
    do @(posedge pclk); while (!pready);
    taken = prdata;
    #1 {psel, penable} = 0;
  endtask

  always @(posedge rclk) begin
    take <= $urandom_range(3) == 0;
    if (valid && take) begin
      want = expected.pop_front();
      if (data !== want) $fatal(1, "word %0d: got %h, expected %h", received, data, want);
      received++;
    end
  end

  initial begin
    if ($value$plusargs("items=%d", items)) ;
    #1 rst = 1;
    #50 rst = 0;
    repeat (items) begin
      do transfer(0, 0, 0, status); while (status[0]);
      word = $urandom;
      sum += word;
      expected.push_back(word);
      transfer(1, 4, word, status);
    end
    wait (received == items);
    transfer(0, 8, 0, status);
    if (status != sum) $fatal(1, "the sum is %h, not %h", status, sum);
    $display("PASS items=%0d cycles=%0d", received, cycles);
    $finish;
  end
endmodule
