// PicoRV32 with no RAM: every fetch gives a random legal RV32I instruction, and every load random data.
module picorv32_random_bench (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    output reg  [31:0] result,     // the last data stored
    output reg  [31:0] signature,  // folds every address so far
    output wire        fault
);
  localparam [6:0] OP = 7'h33, OP_IMM = 7'h13, LUI = 7'h37, AUIPC = 7'h17, LOAD = 7'h03, STORE = 7'h23,
                   BRANCH = 7'h63, JAL = 7'h6f, JALR = 7'h67;

  // The bits that the opcode replaces choose the kind of instruction. The other fields stay random
  // wherever that is legal. Only byte accesses can add a register to their address and stay aligned.
  wire [2:0] funct3 = entropy[14:12];
  wire [1:0] size = funct3[1] ? 2'd2 : funct3[1:0];
  wire [4:0] base = size == 2'd0 ? entropy[19:15] : 5'd0;
  wire [1:0] alignment = {size != 2'd2, size == 2'd0};
  wire alternate = entropy[30] && (funct3 == 3'd0 || funct3 == 3'd5);

  reg [31:0] instruction;
  always @* begin
    instruction = entropy;
    case (entropy[3:0])
      4'd0, 4'd1, 4'd2, 4'd3: instruction = {1'b0, alternate, 5'd0, entropy[24:7], OP};
      4'd4, 4'd5, 4'd6: begin
        instruction[6:0] = OP_IMM;
        if (funct3[1:0] == 2'd1) instruction[31:25] = {1'b0, alternate, 5'd0};
      end
      4'd7: instruction[6:0] = entropy[4] ? LUI : AUIPC;
      4'd8, 4'd9, 4'd10:
        instruction = {entropy[31:22], entropy[21:20] & alignment, base, funct3[2] && size != 2'd2, size,
                       entropy[11:7], LOAD};
      4'd11, 4'd12:
        instruction = {entropy[31:20], base, 1'b0, size, entropy[11:9], entropy[8:7] & alignment, STORE};
      4'd13, 4'd14:
        instruction = {entropy[31:15], funct3[2] || funct3[1], entropy[13:9], 1'b0, entropy[7], BRANCH};
      default:
        if (entropy[4]) instruction = {entropy[31:22], 1'b0, entropy[20:7], JAL};
        else instruction = {entropy[31:22], 2'd0, 5'd0, 3'd0, entropy[11:7], JALR};
    endcase
  end

  wire valid, fetching;
  wire [3:0] strobes;
  wire [31:0] address, write_data;

  picorv32 #(.REGS_INIT_ZERO(1)) core (
      .clk(clk), .resetn(!reset), .trap(fault),
      .mem_valid(valid), .mem_instr(fetching), .mem_ready(valid), .mem_addr(address), .mem_wstrb(strobes),
      .mem_wdata(write_data), .mem_rdata(fetching ? instruction : entropy),
      .pcpi_wr(1'b0), .pcpi_rd(32'd0), .pcpi_wait(1'b0), .pcpi_ready(1'b0), .irq(32'd0)
  );

  always @(posedge clk) begin
    if (reset) begin
      result    <= 32'd0;
      signature <= 32'd0;
    end else if (valid) begin
      if (strobes != 4'd0) result <= write_data;
      signature <= {signature[30:0], signature[31]} ^ address;
    end
  end
endmodule
