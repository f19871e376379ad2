`include "check.svh"
// A parameter with no type or range takes those of the value that a defparam gives it.
module leaf #(parameter Name = "", Mask = 0);
endmodule

module block;
  parameter Name = "NONE", Mask = 4'd1, Wide = 1, Scale = 1, Whole = 1.5, Flag = 1;
  parameter signed Signed = 1;
  parameter [7:0] Ranged = 1;
  localparam Next = Mask + 1'b1;
  leaf #(Name, Mask) passed ();
  leaf chained ();
  defparam chained.Name = Name;
  if (Name == "a longer name") begin : named
    localparam Is = 1;
  end else begin : named
    localparam Is = 0;
  end
endmodule

module tb;
  block u ();
  block #(.Name("first"), .Wide(2)) named ();
  block #("first") ordered ();
  defparam named.Name = "second", ordered.Name = "second", ordered.Mask = 8'hf7;
  block #(.Mask(2'd1)) row[2] ();
  defparam u.Name = "a longer name", u.Mask = 8'hf7, u.Wide = 64'h1122334455667788, u.Scale = 2.5;
  defparam u.Whole = 3, u.Flag = 1'b1, u.Signed = 4'hf, u.Ranged = 12'habc, row[1].Mask = 12'hfff;
  initial begin
    `CHECK($sformatf("%s|%s|%s", u.Name, u.passed.Name, u.chained.Name), {{2{"a longer name|"}}, "a longer name"})
    `CHECK(u.named.Is, 1)
    `CHECK({u.Mask, u.Next, u.passed.Mask}, 24'hf7f8f7)
    `CHECK(u.Wide, 64'h1122334455667788)
    `CHECK($sformatf("%0.1f %0.1f", u.Scale, u.Whole / 2), "2.5 1.0")
    `CHECK(u.Flag - 2 < 0, 1'b0)
    `CHECK(u.Signed + 0, -1)
    `CHECK({$bits(u.Signed), u.Ranged}, {32'd4, 8'hbc})
    `CHECK({row[0].Mask, row[1].Mask}, 14'h1fff)
    `CHECK({named.Name, named.Wide}, {"second", 32'd2})
    `CHECK({ordered.Name, ordered.chained.Name, ordered.Next}, {"secondsecond", 8'hf8})
    `CHECK(row[0].chained.Name, "NONE")
    $display("done");
  end
endmodule
