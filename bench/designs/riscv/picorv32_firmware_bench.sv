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
endmodule
