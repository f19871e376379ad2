// Queue elements that are moved by loops, and many calls of a task with outputs.
module tb;
  reg [2999:0] queue[$], element = 0;
  reg [31:0] sum = 0, first, second;

  task draw(input integer delay, output [31:0] low, output [31:0] high);
    #delay low = $urandom;
    element = {element, low} ^ element << 700 ^ low << 1500;
    queue.insert(low % (queue.size() + 2), element);
    #1 high = queue[0][31:0] ^ queue[$][1520:1490] ^ queue.size();
    if (high % 5 == 0) disable calls;
    repeat (high % 3) #1 high = high * 3 + low ^ high >> 3 ^ low << 2 ^ (low - high) * 7 ^ (low + 5) * (high - 9);
  endtask

  initial begin
    repeat (4) begin
      begin : calls
        draw(1, first, second);
        draw(2, second, first);
        draw(1, sum, first);
        draw(3, first, first);
        draw(1, second[15:0], sum);
        draw(2, first, second);
        draw(1, second, sum);
        draw(1, first, sum);
      end
      queue.push_back(queue[0]);
      queue.push_front('1);
      sum = sum * 33 + first + (second ^ queue[$][2999:2968]);
    end
    foreach (queue[i]) sum = sum * 3 + $countones(queue[i]);
    $fatal(1, "sum %h at %0t", sum, $time);
  end
endmodule
