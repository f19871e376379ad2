// What every core that runs the firmware is attached to. A request is answered in the next cycle.
//
//   0x00000000  where traps land; any access is a fault
//   0x00000080  the rest of 16 KiB of RAM, with the firmware first; load the image into `ram`
//   0x80000000  reads give `entropy`, writes set `result`; VexRiscv does not cache this half
module firmware_memory (
    input  wire        clk,
    input  wire        reset,
    input  wire [31:0] entropy,
    input  wire        request,
    input  wire [31:0] address,
    input  wire [ 3:0] strobes,     // the bytes to write; none for a read
    input  wire [31:0] write_data,
    output wire [31:0] read_data,
    output reg  [31:0] result,
    output reg  [31:0] signature,   // folds every address so far
    output reg         fault        // stays 1 after an access that the firmware never makes
);
  reg [31:0] ram[0:4095];
  reg [31:0] ram_data, port_data;
  reg from_port;
  assign read_data = from_port ? port_data : ram_data;

  wire in_ram = address[31:14] == 18'd0 && address[13:7] != 7'd0;
  wire in_port = address[31:2] == 30'h20000000;
  wire [11:0] word = address[13:2];

  always @(posedge clk) begin
    if (request && in_ram && !reset) begin
      ram_data <= ram[word];
      if (strobes[0]) ram[word][7:0] <= write_data[7:0];
      if (strobes[1]) ram[word][15:8] <= write_data[15:8];
      if (strobes[2]) ram[word][23:16] <= write_data[23:16];
      if (strobes[3]) ram[word][31:24] <= write_data[31:24];
    end
  end

  always @(posedge clk) begin
    if (reset) begin
      from_port <= 1'b1;
      port_data <= 32'd0;
      result    <= 32'd0;
      signature <= 32'd0;
      fault     <= 1'b0;
    end else if (request) begin
      from_port <= in_port;
      signature <= {signature[30:0], signature[31]} ^ address;
      if (in_port) port_data <= entropy;
      if (in_port && strobes != 4'd0) result <= write_data;
      if (!in_ram && !in_port) fault <= 1'b1;
    end
  end
endmodule
