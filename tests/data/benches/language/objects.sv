`include "check.svh"
package shapes;
  interface class sized;
    pure virtual function int area();
  endclass

  virtual class shape;
    static int made = 100;
    int id = made++;
    string trail;
    logic [3:0] unset;
    function new(string first = "s");
      trail = {first, name()};
    endfunction
    virtual function string name();
      return "shape";
    endfunction
    function int plus(int amount = id);
      return id + amount;
    endfunction
    static function int count();
      return made - 100;
    endfunction
  endclass

  class square extends shape implements sized;
    int side = id - 98;
    virtual function int area();
      return side * side;
    endfunction
    extern function string name();
  endclass
  function string square::name();
    return "square";
  endfunction

  class tile extends square;
    function string grand();
      return {super.name(), shape::name(), name()};
    endfunction
  endclass

  class floor_tile extends tile;
    function string name();
      return "floor";
    endfunction
  endclass

  class circle extends shape("c");
  endclass

  class stack #(type T = int, int Depth = 2);
    static int pushes;
    typedef stack #(T, Depth) self_t;
    local T items[$];
    function self_t push(T item);
      if (items.size() < Depth) items.push_back(item);
      pushes++;
      return this;
    endfunction
    function T pop();
      return items.pop_back();
    endfunction
  endclass

  class registry #(string Name = "");
    static bit is_known = enter();
    static function bit enter();
      names.push_back(Name);
      return 1;
    endfunction
  endclass
  string names[$];
  typedef registry #("b") second_t;
  typedef registry #("a") first_t;
endpackage

module tb;
  import shapes::*;
  class node;
    int value;
    node left, right;
    function void add(int more);
      node fresh = new;
      fresh.value = more;
      if (more < value) begin
        if (left == null) left = fresh;
        else left.add(more);
      end else if (right == null) right = fresh;
      else right.add(more);
    endfunction
    function int sum();
      return value + (left != null ? left.sum() : 0) + (null == right ? 0 : right.sum());
    endfunction
  endclass
  typedef struct {
    node held;
    int weight;
  } pair_t;

  shape any, copy;
  square one;
  floor_tile floor;
  circle round;
  sized measured;
  stack #(string) words = new;
  stack #(node, 3) nodes = new;
  node root, grid[2][2], nobody;
  pair_t pairs[$];
  int weights[node];

  function automatic void swap(ref node a, inout node b, output node old);
    old = a;
    a = b;
    b = old;
  endfunction

  initial begin
    one = new;
    floor = new;
    round = new;
    `CHECK(one.trail, "ssquare")
    `CHECK(round.trail, "cshape")
    `CHECK(floor.side, 3)
    `CHECK(floor.grand(), "squareshapefloor")
    `CHECK(floor.plus(), 202)
    `CHECK(shape::count(), 3)
    `CHECK(any.made, 103)

    measured = floor;
    `CHECK(measured.area(), 9)
    any = round;
    `CHECK($cast(measured, any), 0)
    void'($cast(measured, any));
    `CHECK($cast(one, measured), 1)
    `CHECK(one == floor, 1)
    any = null;
    `CHECK($cast(one, any) && one == null, 1)
    any = tile::new;
    `CHECK($cast(one, any) && !$cast(floor, any), 1)
    any = floor;
    copy = new any;
    `CHECK(copy.name(), "floor")
    `CHECK(copy != any && copy.id == any.id, 1)

    void'(words.push("a").push("b").push("c"));
    `CHECK(words.pop(), "b")
    `CHECK(stack#(string)::pushes * 10 + stack#(node, 3)::pushes, 30)
    `PRINTS(names, "'{\"a\", \"b\"}")

    root = new;
    for (int i = 1; i <= 20; i++) root.add(i * 7 % 23 - 11);
    `CHECK(root.sum(), 8)
    `CHECK(nobody != null && nobody.value == 0, 0)
    `PRINTS(nobody, "null")
    grid[1][0] = root.left;
    pairs.push_back('{root.right, 4});
    pairs[0].held.value++;
    `CHECK(root.right.value, 4)
    swap(grid[1][0], pairs[0].held, nobody);
    `CHECK({grid[1][0] == root.right, pairs[0].held == root.left, nobody == root.left, grid[0][0] == null}, 4'hf)
    weights[root] = 5;
    weights[nobody] += 2;
    foreach (weights[key]) key.value = weights[key];
    `CHECK(root.value * 10 + root.left.value, 52)
    `CHECK(nodes.push(root).pop().value, 5)
    $display("done");
    $finish;
  end
endmodule
