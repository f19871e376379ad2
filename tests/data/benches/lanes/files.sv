// Memory files, and files that a lane writes and reads back.
module tb; logic [7:0] m[0:15], n[15:0], dy[], qq[$]; logic [7:0] as[int]; logic [39:0] mm[4][4]; int fd, x, y, r, h; string s; reg [8*20:1] ln; real z;
 wire [7:0] o = m[x[3:0]]; always @(o) h = h*3+o; always @* y = n[3] + n[x[3:0]];
 initial begin dy = new[8]; $readmemh("m.hex", m); #1 $readmemh("m.hex", n, 5, 2); $readmemh("m.hex", mm); $readmemh("none.hex", m); $readmemh("m.hex", dy); $readmemh("m.hex", as);
  x = $urandom; m[x[3:0]] = x>>8; #1 $writememh("w.hex", m); $readmemh("w.hex", n); #1;
  fd = $fopen("o.txt", "w+"); $fdisplay(fd, "%0d abc 1.5", x); $fwrite(fd, "%c%c%u", 0, 65, x); r = $rewind(fd); r = $fscanf(fd, "%d %s %f", x, s, z); r += $fgets(ln, fd); r += $fread(m, fd); r += $feof(fd) + $ftell(fd); $fclose(fd);
  r += $sscanf("12 ff", "%d %h", x, ln); s = $sformatf("%c%s", 0, s); r += s.len() + s.atoi();
  #1 $error("%0d %0d %0d %s %f %p %p %p %p %p", r, h, y, s, z, m, n, dy, as, mm); $finish; end
endmodule
