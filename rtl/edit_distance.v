// Approximate search with a systolic array. Element k holds letter k of a pattern, and the text moves along
// an element a cycle. `distance` is the fewest edits that turn the pattern into some part of the text that
// ends with the letter given LENGTH - 1 cycles earlier.

module edit_element #(
    parameter PLACE = 1,
    parameter LETTER_BITS = 2,
    parameter DISTANCE_BITS = 11
) (
    input  wire                     clk,
    input  wire                     load,
    input  wire [  LETTER_BITS-1:0] loaded,
    input  wire                     valid_in,
    input  wire [  LETTER_BITS-1:0] letter_in,
    input  wire [DISTANCE_BITS-1:0] above,     // the distance of the pattern without this element's letter
    output reg                      valid,
    output reg  [  LETTER_BITS-1:0] letter,
    output reg  [DISTANCE_BITS-1:0] distance
);
  reg  [  LETTER_BITS-1:0] wanted;
  reg  [DISTANCE_BITS-1:0] diagonal;
  wire [DISTANCE_BITS-1:0] gap = above < distance ? above : distance;
  wire [DISTANCE_BITS-1:0] cheapest = gap < diagonal ? gap : diagonal;

  always @(posedge clk) begin
    letter <= letter_in;
    valid  <= valid_in && !load;
    if (load) begin
      wanted   <= loaded;
      distance <= PLACE;
      diagonal <= PLACE - 1;
    end else if (valid_in) begin
      distance <= letter_in == wanted ? diagonal : cheapest + 1'b1;
      diagonal <= above;
    end
  end
endmodule

module edit_distance #(
    parameter LENGTH = 1024,
    parameter LETTER_BITS = 2,
    localparam DISTANCE_BITS = $clog2(LENGTH + 1)
) (
    input  wire                          clk,
    input  wire                          load,     // takes `pattern`, first letter lowest, and starts anew
    input  wire [LENGTH*LETTER_BITS-1:0] pattern,
    input  wire                          valid,
    input  wire [       LETTER_BITS-1:0] letter,
    output wire                          ready,
    output wire [     DISTANCE_BITS-1:0] distance
);
  wire                     valids   [0:LENGTH];
  wire [  LETTER_BITS-1:0] letters  [0:LENGTH];
  wire [DISTANCE_BITS-1:0] distances[0:LENGTH];

  assign valids[0] = valid;
  assign letters[0] = letter;
  assign distances[0] = 0;

  for (genvar k = 0; k < LENGTH; k = k + 1) begin : elements
    edit_element #(.PLACE(k + 1), .LETTER_BITS(LETTER_BITS), .DISTANCE_BITS(DISTANCE_BITS)) element (
        .clk(clk), .load(load), .loaded(pattern[k*LETTER_BITS+:LETTER_BITS]),
        .valid_in(valids[k]), .letter_in(letters[k]), .above(distances[k]),
        .valid(valids[k+1]), .letter(letters[k+1]), .distance(distances[k+1])
    );
  end

  assign ready = valids[LENGTH];
  assign distance = distances[LENGTH];
endmodule
