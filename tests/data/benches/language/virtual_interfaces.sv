`include "check.svh"
interface side_if;
  int level;
endinterface

interface bus_if #(int Width = 8) (input bit clk);
  logic [Width-1:0] data = 0;
  logic [3:0] high = 0;
  int log[$];
  event poked;
  side_if side ();
  clocking cb @(posedge clk);
    output data;
    input high;
  endclocking
  modport driver(clocking cb, import twice);
  modport reader(input data, .low(data[1:0]));
  function automatic int twice(int number);
    return 2 * number + Width;
  endfunction
endinterface

class agent #(int Width = 8);
  virtual bus_if #(Width).driver port;
  task send(int value);
    @(port.cb) port.cb.data <= Width'(port.twice(value));
  endtask
endclass

module tb;
  bit clk;
  always #5 clk = !clk;
  bus_if buses[1:2] (clk);
  bus_if #(16) wide (clk);
  virtual bus_if all[1:2], chosen;
  virtual bus_if.reader watched;
  virtual side_if side;
  agent narrow = new;
  agent #(16) broad = new;

  initial begin
    all = buses;
    narrow.port = all[2];
    broad.port = wide;
    fork
      narrow.send(1);
      broad.send(200);
    join
    watched = buses[2];
    @(watched.data) `CHECK({watched.low, buses[1].data, wide.data}, {2'd2, 8'd0, 16'd416})

    foreach (all[i]) begin
      all[i].log.push_back(i);
      all[i].data[3:0]++;
      {all[i].high, all[3-i].side.level} = {4'(i), 32'(10 * i)};
    end
    `CHECK({buses[1].data, buses[2].data, buses[2].high}, 20'h010b2)
    `CHECK(buses[2].log[0] + all[1].log.size() + buses[1].side.level, 23)
    chosen = all[1];
    side = chosen.side;
    `CHECK(side.level, 20)
    fork
      #1 ->all[2].poked;
      #2 ->chosen.poked;
      #3 buses[2].high = 9;
    join_none
    @(chosen.poked) `CHECK($time, 7)
    wait (all[2].high == 9);
    `CHECK(chosen == all[1] && chosen != all[2] && chosen != null, 1)
    $display("done");
    $finish;
  end
endmodule
