// Structures, strings and arrays inside one another.
module tb;
  typedef struct { string n; int v[$]; bit [69:0] w; real r; } s_t;
  typedef struct { s_t in[2]; byte m[string]; } o_t;
  s_t a, b, q[$], am[int]; o_t o, p; int dd[][]; string ss[3], s; int iq[$:3], k[$], h; longint lm[longint]; bit [99:0] wm[bit[79:0]]; byte sb[byte];
  function automatic void ed(ref s_t x, input s_t y); x.v.push_back(y.v.size()); x.n = {x.n, y.n.substr(0,1)}; endfunction
  always @(a.n) h += 3;
  always @(q.size()) h += 7;
  always_comb s = {ss[0], ss[1]};
  initial begin
    repeat (150) begin automatic int i = $urandom%5-1, j = $urandom%4; 
      case ($urandom%26)
       0: a.n = $sformatf("x%0d", i); 1: a.v.push_front(i); 2: q.push_back(a); 3: b = q[i]; 4: q[i].v.push_back(j); 5: am[i] = q[j]; 6: am[i].w[j*20+:20] = $urandom;
       7: o.in[i] = a; 8: o.m[a.n]++; 9: p = o; 10: begin dd = new[j](dd); end 11: dd[i] = new[j+1]; 12: dd[i][j] = $urandom; 13: ss[i] <= a.n; 14: iq.push_back(i);
       15: ed(a, a); 16: ed(q[0], b); 17: q.delete(i); 18: q.insert(i, q[j]); 19: am.delete(i); 20: k = {k, a.v, iq}; 21: begin k.shuffle(); k = k[1:$]; k.rsort(); end
       22: begin lm[-i*64'h100000001] += 5; wm[{j,i,16'h1}] = {4{$urandom}}; sb[i]++; end 23: begin q.reverse(); q.sort with (item.n); end 24: a.r = a.r*1.5 + i; 25: begin a.n.putc(j, "A"+i); k = k.unique(); end
      endcase
      h = h*3 + (o==p) + (a==b) + q.size() + k.sum(); if ($urandom%2) #1;
    end
    $error("%0d %s %p %p %p %p %p %p %p %p %p %p", h, s, a, k, lm, wm, sb, dd, iq, q, am, p); $display("%p %p %p", q, am, p); $finish; end
endmodule
