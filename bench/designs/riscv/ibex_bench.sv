// Ibex running the firmware. Its two buses share the memory, and data goes first.
module ibex_bench (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    output wire [31:0] result,
    output wire [31:0] signature,
    output wire        fault
);
  wire wants_fetch, accessing, writing;
  wire [3:0] bytes;
  wire [31:0] fetch_address, data_address, write_data, read_data;
  reg fetch_ready, data_ready;
  wire fetching = wants_fetch && !accessing;
  wire request = fetching || accessing;
  wire [31:0] address = accessing ? data_address : fetch_address;
  wire [3:0] strobes = accessing && writing ? bytes : 4'd0;
  always @(posedge clk) begin
    fetch_ready <= fetching && !reset;
    data_ready  <= accessing && !reset;
  end

  wire rd_write;
  wire [4:0] rs1, rs2, rd;
  wire [31:0] rs1_data, rs2_data, rd_data;

  // Ibex starts 0x80 past its boot address.
  // With SYNTHESIS undefined, the core refers to itself by this name.
  ibex_core u_ibex_core (
      .clk_i(clk), .rst_ni(!reset), .hart_id_i(32'd0), .boot_addr_i(32'd0),
      .fetch_enable_i(ibex_pkg::IbexMuBiOn),
      .instr_req_o(wants_fetch), .instr_gnt_i(fetching), .instr_addr_o(fetch_address),
      .instr_rvalid_i(fetch_ready), .instr_rdata_i(read_data), .instr_err_i(1'b0),
      .data_req_o(accessing), .data_gnt_i(accessing), .data_addr_o(data_address),
      .data_rvalid_i(data_ready), .data_rdata_i(read_data), .data_err_i(1'b0),
      .data_we_o(writing), .data_be_o(bytes), .data_wdata_o(write_data),
      .rf_raddr_a_o(rs1), .rf_rdata_a_ecc_i(rs1_data), .rf_raddr_b_o(rs2), .rf_rdata_b_ecc_i(rs2_data),
      .rf_we_wb_o(rd_write), .rf_waddr_wb_o(rd), .rf_wdata_wb_ecc_o(rd_data),
      .ic_tag_rdata_i('{default: '0}), .ic_data_rdata_i('{default: '0}), .ic_scr_key_valid_i(1'b0),
      .irq_software_i(1'b0), .irq_timer_i(1'b0), .irq_external_i(1'b0), .irq_fast_i(15'd0), .irq_nm_i(1'b0),
      .debug_req_i(1'b0)
  );

  ibex_register_file_ff registers (
      .clk_i(clk), .rst_ni(!reset), .test_en_i(1'b0), .dummy_instr_id_i(1'b0), .dummy_instr_wb_i(1'b0),
      .raddr_a_i(rs1), .rdata_a_o(rs1_data), .raddr_b_i(rs2), .rdata_b_o(rs2_data),
      .we_a_i(rd_write), .waddr_a_i(rd), .wdata_a_i(rd_data)
  );

  firmware_memory memory (.*);
endmodule
