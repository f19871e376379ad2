// A lane may wait for others between a recursive call's return and the use of its result.
module tb; int n, x, h;
 function automatic int f(int k); return k == 0 ? 7 : f(k-1) + 1; endfunction
 initial begin
  repeat (40) begin
   #1; n = $urandom % 3; repeat (n) #1;
   x = f(n);
   for (int i = 0; i < 100 + n; i++) h = h*3 + i;
   if (x != n + 7) $fatal(1, "x=%0d n=%0d", x, n);
  end $finish; end
endmodule
