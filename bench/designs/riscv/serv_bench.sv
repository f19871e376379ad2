// SERV running the firmware. It never uses both of its buses at once.
module serv_bench (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    output wire [31:0] result,
    output wire [31:0] signature,
    output wire        fault
);
  wire fetching, accessing, writing;
  wire [3:0] bytes;
  wire [31:0] fetch_address, data_address, write_data, read_data;
  reg ready;
  wire request = (fetching || accessing) && !ready;
  wire [31:0] address = fetching ? fetch_address : data_address;
  wire [3:0] strobes = !fetching && writing ? bytes : 4'd0;
  always @(posedge clk) ready <= request && !reset;

  serv_rf_top #(.RESET_PC(32'h80)) core (
      .clk(clk), .i_rst(reset), .i_timer_irq(1'b0),
      .o_ibus_cyc(fetching), .o_ibus_adr(fetch_address), .i_ibus_rdt(read_data),
      .i_ibus_ack(ready && fetching),
      .o_dbus_cyc(accessing), .o_dbus_adr(data_address), .i_dbus_rdt(read_data),
      .i_dbus_ack(ready && !fetching), .o_dbus_we(writing), .o_dbus_sel(bytes), .o_dbus_dat(write_data),
      .i_ext_rd(32'd0), .i_ext_ready(1'b0)
  );

  firmware_memory memory (.*);
endmodule
