// Each of several children, born one after another, leaves a deferred assertion behind.
module tb;
  int failures = 0;
  function void count();
    failures++;
  endfunction
  initial begin
    repeat (3)
      fork
        assert #0 (failures < 0) else count();
        $display("born");
      join
    #1 $fatal(1, "%0d", failures);
  end
endmodule
