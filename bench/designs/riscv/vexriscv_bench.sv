// VexRiscv running the firmware. Its two buses share the memory, and data goes first.
module vexriscv_bench (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    output wire [31:0] result,
    output wire [31:0] signature,
    output wire        fault
);
  wire fetch_cycle, fetch_strobe, data_cycle, data_strobe, writing;
  wire [3:0] bytes;
  wire [29:0] fetch_word, data_word;
  wire [31:0] write_data, read_data;
  reg fetch_ready, data_ready;
  wire accessing = data_cycle && data_strobe && !data_ready;
  wire fetching = fetch_cycle && fetch_strobe && !fetch_ready && !accessing;
  wire request = fetching || accessing;
  wire [31:0] address = {accessing ? data_word : fetch_word, 2'd0};
  wire [3:0] strobes = accessing && writing ? bytes : 4'd0;
  always @(posedge clk) begin
    fetch_ready <= fetching && !reset;
    data_ready  <= accessing && !reset;
  end

  VexRiscv core (
      .clk(clk), .reset(reset), .externalResetVector(32'h80),
      .timerInterrupt(1'b0), .softwareInterrupt(1'b0), .externalInterruptArray(32'd0),
      .iBusWishbone_CYC(fetch_cycle), .iBusWishbone_STB(fetch_strobe), .iBusWishbone_ADR(fetch_word),
      .iBusWishbone_ACK(fetch_ready), .iBusWishbone_DAT_MISO(read_data), .iBusWishbone_ERR(1'b0),
      .dBusWishbone_CYC(data_cycle), .dBusWishbone_STB(data_strobe), .dBusWishbone_ADR(data_word),
      .dBusWishbone_ACK(data_ready), .dBusWishbone_DAT_MISO(read_data), .dBusWishbone_ERR(1'b0),
      .dBusWishbone_WE(writing), .dBusWishbone_SEL(bytes), .dBusWishbone_DAT_MOSI(write_data)
  );

  firmware_memory memory (.*);
endmodule
