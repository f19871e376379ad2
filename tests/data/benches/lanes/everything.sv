// Lanes that part ways at every turn, through each kind of work that a kernel does in its own way.
`timescale 1ns / 10ps
module stage #(parameter W = 70) (input clk, rst, input [W-1:0] d, output logic [W-1:0] q, output odd);
  logic [W-1:0] kept[4];
  logic [1:0] at;
  assign #0.3 odd = ^q;
  always @(posedge clk or posedge rst)
    if (rst) {q, at} <= 0;
    else begin
      kept[at] <= d * 3 + (q >> at);
      q <= kept[d[1:0]] / (d[9:0] + 1'b1) ^ d;
      at <= at + d[3];
    end
endmodule

module tb;
  logic clk = 0, slow = 0, rst = 0, odd;
  logic [69:0] d = 0, q;
  stage dut (.*);

  int queue[$], table_of[string], sizes[];
  string line = "";
  real level = 1.5;
  event done;
  int file, seed = 7;
  byte bytes[0:3];

  always #5 clk = !clk;
  initial forever #($urandom_range(13, 3)) slow = !slow;
  always @(posedge clk) d <= {$urandom, $urandom, 6'($random(seed))};
  always @(posedge slow) queue.push_back(int'(q[31:0]));
  always @(odd) level = level * 0.75 + odd;

  function automatic int fibonacci(int n);
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
  endfunction

  task automatic worker(string name, int rounds, ref int total);
    repeat (rounds) begin
      #($urandom_range(9));
      total += rounds;
      table_of[name] = total;
      line = {line, name.substr(0, 0)};
    end
  endtask

  initial begin
    static int total = 0;
    #1 rst = 1;
    #7 rst = 0;
    fork
      worker("alpha", $urandom_range(5), total);
      worker("beta", $urandom_range(7), total);
      begin : guard
        #20 ->done;
      end
    join_any
    for (int i = $urandom_range(3); i > 0; i--)
      fork
        automatic int mine = i;
        #(mine * 3) $display("%0t child %0d", $time, mine);
      join_none
    if ($urandom_range(1)) disable fork;
    else wait fork;
    d[5:0] <= #3 6'h2a;
    wait (queue.size() > 2);
    queue.sort();
    sizes = new[$urandom_range(40)];
    foreach (sizes[i]) sizes[i] = fibonacci(i % 7);
    foreach (table_of[name]) $display("%s %0d", name, table_of[name]);
    $display("%s %p %0d %f %h", line, queue, sizes.sum(), $sqrt(level), q);
    file = $fopen("bytes.hex", "w");
    repeat (4) $fdisplay(file, "%h", 8'($urandom));
    $fclose(file);
    $readmemh("bytes.hex", bytes);
    $strobe("%0d %0d", bytes[0], bytes[3]);
    if (bytes[1][2:0] == 0) $error("an eighth of the lanes fail, such as this with %0d", bytes[1]);
    assert (bytes[2][3:0] != 0);
    #2 $finish;
  end
  final $display("final %0d", queue.size());
endmodule
