// Recursion in logic, and waits on references.
module tb; logic clk=0; always #3 clk=~clk; int h, a, b, y, z; logic [7:0] mem[0:2999]; logic [7:0] ad; string s; int q[$]; real r; int aa[string]; event ev[2]; logic [3:0] v;
 function automatic int fib(int k); return k<2?k:fib(k-1)+fib(k-2); endfunction
 always_comb y = fib(a&7); assign z = fib(b&3) + q.size() + q[0] + s.len() + aa["k"];
 always @(y or z) h = h*5 + y + z; always @(mem[ad]) h++; always @(r) h+=2; always @(s) h+=9; always @(posedge v[ad[1:0]]) h+=11;
 task automatic w(ref int x, input int d); @(x); h += x + d; if (d>0) fork w(x,d-1); join_none endtask
 task automatic t(int d); int loc; fork begin #d loc = d; end begin wait(loc!=0); h+=loc; end #4; join_any if (d&1) disable fork; endtask
 always @(posedge clk) begin a <= $urandom; r <= #2 r+0.5; if (a&1) s <= #(a&6) $sformatf("%0d",a&255); if (a[4:2]==0) mem <= '{default:a[7:0]}; mem[a[9:8]] <= #1 b; ad <= a[13:12]; v <= a>>20; end
 always @(ev[0]) h+=13; always_latch if (clk) b = a>>3;
 initial begin fork w(a,3); w(b,2); join_none repeat (40) begin t($urandom%6+1); case($urandom%5) 0:q.push_front(a); 1: void'(q.pop_back()); 2: aa["k"]=b; 3: ->ev[a&1]; 4: q[0]++; endcase $display(h); end $error("%0d",h); $finish; end
endmodule
