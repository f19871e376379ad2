// x and z in what is not a plain vector: queues, maps, structures, calls, files and the control of loops.
module tb;
  typedef struct { logic [3:0] tag; int count; string name; } entry_t;
  typedef struct packed { logic [1:0] four; bit [1:0] two; } mixed_t;
  logic [3:0] queue[$], other[$], sized[], by_key[int], by_name[string], words[4], nothing;
  int numbers[$], calls = 0;
  entry_t entry, twin;
  mixed_t mixed;
  logic unset;
  wire [39:0] wide = 'bz;

  function automatic logic [3:0] counted(input logic [3:0] value);
    calls++;
    return value;
  endfunction
  function automatic logic [3:0] depth(input int n);
    logic [3:0] own;
    return n == 0 ? own : {depth(n - 1) === 4'bxxxx, 3'bz01};
  endfunction
  task automatic swap(ref logic [3:0] a, inout logic [3:0] b, output logic [3:0] untouched);
    {a, b} = {b, a};
  endtask

  initial begin
    queue = '{4'b10xz, 4'd3};
    queue.push_front('z);
    queue.insert(nothing, 7);
    $display("queue %p %b %b %0d", queue, queue[5], queue[nothing], numbers[nothing]);
    other = queue;
    $display("equal %b %b", queue == other, queue === other);
    other[2] = 4;
    $display("differ %b, sum %b", queue == other, queue.sum());
    sized = new[2];
    by_key[1] = 4'b1z1z;
    $display("sized %b, map %b %b", sized[1], by_key[1], by_key[2]);
    $display("entry %b %0d, mixed %b %b", entry.tag, entry.count, mixed.four, mixed.two);
    entry.tag = 1;
    twin.tag = 1;
    $display("entries %b", entry == twin);
    $display("both sides %b", unset ? counted(4'b0011) : counted(4'b0101));
    $display("logic %b %b, calls %0d", unset && counted(0), unset || counted(1), calls);
    $display("depth %b %b", depth(0), depth(1));
    words[0] = 4'b1x0z;
    swap(words[0], words[1], words[2]);
    $display("swapped %b %b %b", words[0], words[1], words[2]);
    calls = 0;
    repeat (4'b1x) calls++;
    while (unset) calls++;
    #(4'b1x) $display("no passes %0d, no time %0t, wide %h", calls, $time, wide);
    $readmemb("words.txt", words);
    $display("file %b %b %b %b", words[0], words[1], words[2], words[3]);
    by_name = '{"kept": 4'b1xz0, "gone": 0};
    by_name.delete("gone");
    $display("named %0d %0d %b", by_name.exists("kept"), by_name.exists("gone"), by_name["kept"]);
    $finish;
  end
endmodule
