`include "check.svh"
module tb;
  typedef enum bit [2:0] {Red = 1, Green = 4, Blue = 6} colour_t;
  typedef struct {
    string name;
    int scores[$];
  } player_t;
  int queue[$] = {3, 1, 4, 1, 5}, found[$], dynamic[], fixed[3:1] = '{7, 9, 8};
  int bounded[$:1], by_name[string], ragged[][], total;
  string by_number[int], names[2] = '{"b", "a"}, key;
  player_t players[$];
  colour_t colour = Blue;

  initial begin
    `CHECK(queue[$-1], 1)
    queue[$+1] = 9;
    queue = {queue[1:$], 2};
    `PRINTS(queue, "'{1, 4, 1, 5, 9, 2}")
    found = queue.find_index(x) with (x == 1);
    `PRINTS(found, "'{0, 2}")
    found = queue.find_last with (item < item.index);
    `PRINTS(found, "'{2}")
    found = queue.unique();
    found.rsort();
    `PRINTS(found, "'{9, 5, 4, 2, 1}")
    `CHECK(queue.sum() with (item * 2), 44)
    `CHECK(4 inside {queue}, 1)
    found = queue[4:2];
    `CHECK(found.size(), 0)
    fixed.sort();
    `CHECK(fixed[1], 9)
    dynamic = fixed;
    dynamic = new[4] (dynamic);
    `PRINTS(dynamic, "'{7, 8, 9, 0}")
    bounded = {1, 2};
    bounded.push_front(0);
    `PRINTS(bounded, "'{0, 1}")

    by_name = '{"two": 2, "one": 1};
    by_name["three"]++;
    `CHECK(by_name.last(key), 1)
    `CHECK(key, "two")
    `CHECK(by_name.next(key), 0)
    by_number[5] = "five";
    by_number[-5] = "minus";
    key = "";
    foreach (by_number[n]) key = {key, by_number[n]};
    `CHECK(key, "minusfive")
    ragged = new[3];
    foreach (ragged[row]) ragged[row] = new[row];
    foreach (ragged[row, column]) total += 10 * row + column;
    `CHECK(total, 51)
    foreach (fixed[]) total++;
    `CHECK(total, 51)

    players.push_back('{"ann", '{1}});
    players[0].scores.push_back(2);
    players[0].name[0] = "A";
    `PRINTS(players, "'{'{name:\"Ann\", scores:'{1, 2}}}")
    names.sort();
    `CHECK(names[0], "a")
    `CHECK(colour.next(), Red)
    `CHECK(colour.prev(2).name(), "Red")
    `CHECK($cast(colour, 5), 0)
    `CHECK($cast(colour, 4), 1)
    `CHECK(colour, Green)
    $display("done");
  end
endmodule
