// A layered bench of classes around a memory with a burst port. A generator draws constrained transactions, a
// driver plays them over a virtual interface, a monitor rebuilds the beats, and a scoreboard checks each read.
`timescale 1ns / 1ps

interface burst_if (input logic clk);
  logic        valid = 0, ready, write = 0;
  logic [9:0]  address = 0;
  logic [31:0] data = 0;
  logic [3:0]  strobes = 0;
  logic        answer_valid;
  logic [31:0] answer;
endinterface

module burst_memory (burst_if bus);
  logic [31:0] words[256];
  logic [7:0]  stall = 8'h5a;
  assign bus.ready = stall[2:0] != 0;

  initial begin
    foreach (words[i]) words[i] = 0;
    bus.answer_valid = 0;
  end
  always @(posedge bus.clk) begin
    stall <= {stall[6:0], stall[7] ^ stall[5] ^ stall[4] ^ stall[3]};
    bus.answer_valid <= bus.valid && bus.ready && !bus.write;
    bus.answer <= words[bus.address[9:2]];
    for (int i = 0; i < 4; i++)
      if (bus.valid && bus.ready && bus.write && bus.strobes[i])
`ifdef BUG
        if (bus.data[31:20] != 12'habc)
`endif
        words[bus.address[9:2]][8*i+:8] <= bus.data[8*i+:8];
  end
endmodule

package layers;
  typedef enum bit [1:0] {Read, Write, Fill} kind_t;

  class transaction;
    rand kind_t     kind;
    rand bit [31:0] address;
    rand bit [3:0]  length;
    rand bit [3:0]  strobes;
    rand bit [31:0] pattern;
    rand bit [2:0]  gap;

    constraint mix {kind dist {Read := 5, Write := 4, Fill := 1};}
    constraint window {
      address inside {[32'h000:32'h0ff], [32'h200:32'h3ff]};
      address[1:0] == 0;
      address + 4 * length <= 32'h400;
    }
    constraint shape {
      length inside {[1:8]};
      kind == Fill -> strobes == 4'hf;
      kind == Write -> strobes != 0;
      gap <= 2;
    }

    virtual function bit [31:0] word(int beat);
      return kind == Fill ? pattern : pattern * (2 * beat + 1);
    endfunction
  endclass

  class beat;
    bit        write;
    bit [7:0]  index;
    bit [31:0] data;
    bit [3:0]  strobes;
  endclass

  class generator;
    mailbox #(transaction) out = new(2);
    task run(int items);
      repeat (items) begin
        transaction drawn = new;
        if (!drawn.randomize()) $fatal(1, "no transaction meets the constraints");
        out.put(drawn);
      end
    endtask
  endclass

  class driver;
    virtual burst_if bus;
    mailbox #(transaction) in;
    task run(int items);
      repeat (items) begin
        transaction next;
        in.get(next);
        for (int i = 0; i < next.length; i++) begin
          bus.valid <= 1;
          bus.write <= next.kind != Read;
          bus.address <= 10'(next.address + 4 * i);
          bus.data <= next.word(i);
          bus.strobes <= next.strobes;
          @(negedge bus.clk);
          while (!was_taken) @(negedge bus.clk);
        end
        bus.valid <= 0;
        repeat (next.gap) @(negedge bus.clk);
      end
    endtask
    bit was_taken;
    task watch();
      forever @(posedge bus.clk) was_taken = bus.ready;
    endtask
  endclass

  class monitor;
    virtual burst_if bus;
    mailbox #(beat) out = new;
    task run();
      beat pending;
      forever begin
        @(posedge bus.clk);
        if (bus.answer_valid) begin
          pending.data = bus.answer;
          out.put(pending);
        end
        if (bus.valid && bus.ready) begin
          pending = new;
          pending.write = bus.write;
          pending.index = bus.address[9:2];
          pending.data = bus.data;
          pending.strobes = bus.strobes;
          if (pending.write) out.put(pending);
        end
      end
    endtask
  endclass

  class scoreboard;
    mailbox #(beat) in;
    bit [31:0] model[256];
    int reads;
    task run();
      forever begin
        beat seen;
        in.get(seen);
        if (seen.write) begin
          for (int i = 0; i < 4; i++) if (seen.strobes[i]) model[seen.index][8*i+:8] = seen.data[8*i+:8];
        end else begin
          if (seen.data != model[seen.index])
            $fatal(1, "word %0d is %h, not %h", seen.index, seen.data, model[seen.index]);
          reads++;
        end
      end
    endtask
  endclass

  class environment;
    generator  source = new;
    driver     player = new;
    monitor    watcher = new;
    scoreboard judge = new;
    function new(virtual burst_if bus);
      player.bus = bus;
      player.in = source.out;
      watcher.bus = bus;
      judge.in = watcher.out;
    endfunction
    task run(int items);
      fork
        source.run(items);
        player.watch();
        watcher.run();
        judge.run();
      join_none
      player.run(items);
      #30;
    endtask
  endclass
endpackage

module tb;
  logic clk = 0;
  always #5 clk = !clk;
  burst_if bus (clk);
  burst_memory dut (bus);
  layers::environment environment;
  int items = 100;

  initial begin
    void'($value$plusargs("items=%d", items));
    environment = new(bus);
    environment.run(items);
    if (items >= 50 && environment.judge.reads == 0) $fatal(1, "nothing was read");
    $display("reads=%0d cycles=%0d", environment.judge.reads, $time / 10);
    $finish;
  end
endmodule
