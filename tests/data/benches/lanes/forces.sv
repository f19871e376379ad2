// Forces, buses, net delays and $monitor.
`timescale 1ns/1ps
module drv(inout wire [7:0] b, input en, input [7:0] d); assign b = en ? d : 8'bz; endmodule
module tb;
  tri1 [7:0] bus; logic e1=0,e2=0, clk=0; logic [7:0] d1,d2,r,s; wire [7:0] w = r + 1; wire [7:0] dl; wand wa;
  assign #(1.5,2.25) dl = w; assign wa = e1; assign wa = e2;
  drv a(bus,e1,d1), b(bus,e2,d2);
  always #5 clk = ~clk;
  always @(posedge clk) begin r <= r + bus; s <= w ^ dl; end
  int h;
  always @(bus or w or dl or wa) h = h*31 + bus + w + dl + wa + $time;
  initial begin $timeformat(-9,2," ns",10); $monitor("%t %h %h %h %h %h", $realtime, bus, r, w, dl, s);
    repeat (80) begin #($urandom%7 * 0.5);
      case ($urandom%12)
       0: e1=~e1; 1: e2=~e2; 2: d1=$urandom; 3: d2<=$urandom; 4: force r = d1+d2; 5: release r; 6: force w[3:0] = d2[3:0]; 7: release w; 8: force bus = s; 9: release bus;
       10: if ($urandom%2) assign s = d1; else deassign s; 11: if ($urandom%2) $monitoroff; else $monitoron;
      endcase $strobe("s %h", s); end
    $error("%0d", h); $finish; end
endmodule
