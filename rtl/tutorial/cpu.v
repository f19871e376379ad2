// An accumulator machine. An instruction is three bits of operation and five of address.
// It has a planted bug, which -DFIXED removes.
module cpu (
    input clk,
    output reg halted = 0,
    output reg [7:0] acc = 0
);
  localparam HALT = 0, LOAD = 1, STORE = 2, ADD = 3, SUB = 4, JUMP_IF_NOT_ZERO = 5, HALVE = 6;

  reg [7:0] ram[0:31];
  reg [4:0] pc = 0;
  wire [2:0] operation = ram[pc][7:5];
  wire [4:0] address = ram[pc][4:0];

  always @(posedge clk)
    if (!halted) begin
      pc <= pc + 1;
      case (operation)
        HALT: halted <= 1;
        LOAD: acc <= ram[address];
        STORE: ram[address] <= acc;
        ADD: acc <= acc + ram[address];
        SUB: acc <= acc - ram[address];
        JUMP_IF_NOT_ZERO: if (acc != 0) pc <= address;
`ifdef FIXED
        HALVE: acc <= acc >> 1;
`else
        HALVE: acc <= $signed(acc) >>> 1;
`endif
        default: ;
      endcase
    end
endmodule
