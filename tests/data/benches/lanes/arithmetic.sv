// Wide and signed arithmetic, and arrays of several dimensions.
module tb;
  logic signed [199:0] a,b; logic signed [63:0] c,d; logic signed [32:0] e,f; logic signed [6:0] g; logic [4999:0] L, M; logic [63:0] h=0; real r; shortreal sr; int sd;
  logic [12:0] m3[-2:3][5:1][7]; logic [69:0] big[0:9999]; logic [2:0] nib[0:70000]; logic [12:0] cp[5:1][7];
  function automatic [63:0] pk(); case ($urandom%6) 0: return 0; 1: return -1; 2: return 64'h8000000000000000; 3: return $urandom%70; 4: return -($urandom%5); default: return {$urandom,$urandom}; endcase endfunction
  task mix(input [255:0] x); h = h*1000003 ^ x[63:0] ^ x[127:64]*3 ^ x[191:128]*5 ^ x[255:192]; $display("%h", x); endtask
  initial begin repeat (25) begin
    a={pk(),pk(),pk(),pk()}; b=$signed(pk()); c=pk(); d=pk(); e=pk(); f=pk(); g=pk();
    mix(a*b); mix(a/b); mix(a%b); mix(a>>>d); mix(a<<g); mix(c/d); mix(c%d); mix(e/f); mix(e%f); mix(c**g); mix(g**c); mix(e/-7); mix(g%3); mix(c/10); mix(32'(c)/32'hfffffffb); mix(2**g); mix({(-2)**g}); mix({2'sd2**g}); mix({1'b1**g});
    mix($clog2(a)); mix($countones(a)); mix({<<3{c}}); r=c; mix($realtobits(r)); r=$unsigned(c); mix(longint'(r/3.0)); mix($rtoi(r/1e10)); sr=r; mix($shortrealtobits(sr)); r=a; a=r; mix(a); mix($realtobits(0.0/(c-c))); mix(int'($bitstoreal(d)));
    L[g*50+:100]=a; L[c-:70]=b; M = L ^ {M[4998:0],1'b1}; mix(M[e+:200]); mix(L==M); mix(^M); M = M >> g[5:0]; mix(M[4999-:200]); L = {L[99:0], L[4999:100]};
    m3[g%5][$urandom%7][$urandom%8][g%15+:4] = $urandom; m3[$urandom%3] <= m3[g%4]; cp = m3[g%4]; mix(cp[$urandom%6][$urandom%7]); big[c][g+:9] <= d; big[$urandom%70] = a; mix(big[d]); nib[e] = g; mix(nib[f]); mix(a[g-:9]); mix(a[c]);
    sd = c; mix($dist_uniform(sd, e, f)); mix($dist_normal(sd, 5, 3)); mix($urandom_range(c,d)); #1;
  end $error("%h", h); $finish; end
endmodule
