// PicoRV32 running the firmware.
module picorv32_firmware_bench (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    output wire [31:0] result,
    output wire [31:0] signature,
    output wire        fault
);
  wire valid, trap, memory_fault;
  wire [3:0] strobes;
  wire [31:0] address, write_data, read_data;
  reg ready;
  wire request = valid && !ready;
  always @(posedge clk) ready <= request && !reset;
  assign fault = trap || memory_fault;

  picorv32 #(.PROGADDR_RESET(32'h80)) core (
      .clk(clk), .resetn(!reset), .trap(trap),
      .mem_valid(valid), .mem_ready(ready), .mem_addr(address), .mem_wstrb(strobes),
      .mem_wdata(write_data), .mem_rdata(read_data),
      .pcpi_wr(1'b0), .pcpi_rd(32'd0), .pcpi_wait(1'b0), .pcpi_ready(1'b0), .irq(32'd0)
  );

  firmware_memory memory (.fault(memory_fault), .*);

`ifndef SYNTHESIS
  default clocking @(posedge clk);
  endclocking
  default disable iff (reset);
  assert property (request |=> valid && ready);
  assert property (request |=> $stable(address) && $stable(strobes));
  assert property (request && strobes != 0 |=> $stable(write_data));
  assert property (ready |=> !ready);
  assert property (valid |-> address[1:0] == 0);
  assert property (valid |-> strobes inside {0, 1, 2, 4, 8, 3, 12, 15});
  assert property ($fell(valid) |-> ##[1:64] valid);
  assert property (!fault);
`endif
endmodule
